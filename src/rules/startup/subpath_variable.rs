use k8s_openapi::api::core::v1::Container;

use super::CONFIG_ERROR;
use crate::diagnostic::Severity;
use crate::model::{Place, variable_references};
use crate::rules::prelude::*;
use crate::schema::selector::Labelled;
use crate::support::limits;

check!(startup / "subpath-variable", workload: check);

fn check<'a>(workload: &Workload<'a>, unit: &Index<'a>, report: &mut Report) {
    for (_, container) in workload.containers() {
        let mounts = at!(container.volume_mounts?).into_iter().flat_map(|list| list.items());
        for mount in mounts.take(limits::COMPARED_ENTRIES) {
            if let Some(path) = at!(mount.sub_path?)
                && let Some(name) = variable_references(path.value).next()
            {
                let is_defined = container.env.iter().flatten().any(|variable| variable.name == name);
                // A name that the container lacks may be meant for a tool that fills in the file.
                let severity = if is_defined { Severity::Warning } else { Severity::Note };
                report
                    .add(severity, path, format!("{workload} uses $({name}) in a subPath, where nothing is expanded"))
                    .symptom(format!("every Pod gets the same folder, whose name has the text $({name}) in it"))
                    .help("write `subPathExpr` in place of `subPath`");
            }
            if let Some(expression) = at!(mount.sub_path_expr?) {
                check_expression(expression, container, workload, unit, report);
            }
        }
    }
}

fn check_expression<'a>(
    expression: At<'a, String>,
    container: At<'a, Container>,
    workload: &Workload<'a>,
    unit: &Index<'a>,
    report: &mut Report,
) {
    for name in variable_references(expression.value).take(limits::COMPARED_ENTRIES) {
        let Some((severity, value, place)) = value_of(name, container, workload, unit) else { continue };
        let reference = format!("$({name})");
        let is_own_part = expression.split('/').any(|part| part == reference);
        let problem = if value.is_empty() {
            "is empty"
        } else if value.starts_with('/') && expression.starts_with(&reference) {
            "makes the path absolute"
        } else if is_own_part && value.split('/').any(|part| part == "..") {
            "has `..` in it"
        } else {
            continue;
        };
        let owner = format!("container {} of {workload}", container.name);
        report
            .add(severity, expression, format!("{owner} uses {reference} in a subPathExpr, but its value {problem}"))
            .related(place, if severity == Severity::Error { "its value" } else { "the Pod has none of this name" })
            .symptom(CONFIG_ERROR)
            .help(format!("give {name} a relative path inside the volume as its value"));
        return;
    }
}

/// With how sure it is. A webhook may still add a label or an annotation.
fn value_of<'a>(
    name: &'a str,
    container: At<'a, Container>,
    workload: &Workload<'a>,
    unit: &Index<'a>,
) -> Option<(Severity, &'a str, Place<'a>)> {
    let in_config_map = |map: &str, key| {
        let object = unit.find_object("", "ConfigMap", workload.object.namespace(), map).found()?;
        let place = unit.config_entry(object, "data", key);
        Some((Severity::Error, place.text()?, place))
    };
    let Some(variable) = at!(container.env).items().filter(|variable| variable.name == name).last() else {
        // With one source and no prefix, no other can replace the value.
        let [source] = container.env_from.as_deref()? else { return None };
        return in_config_map(&source.config_map_ref.as_ref().filter(|_| source.prefix.is_none())?.name, name);
    };
    let Some(source) = at!(variable.value_from?) else {
        return Some((Severity::Error, variable.value.value.as_deref().unwrap_or_default(), at!(variable.value).place));
    };
    if let Some(reference) = &source.value.config_map_key_ref {
        return in_config_map(&reference.name, &reference.key);
    }
    let field = at!(source.field_ref?.field_path)?;
    let (map, key) = field.strip_suffix("']")?.split_once("['").filter(|(_, key)| !key.contains(".io/"))?;
    let is_set =
        if map == "metadata.labels" { workload.has_label_key(key) } else { workload.pod_annotation(key).is_some() };
    (!is_set).then_some((Severity::Warning, "", field.place))
}
