//! A source that Helm renders.

use super::environment::with_variables;
use super::values_files::{values_files, values_path};
use crate::deploy::fields::{is_on, items, text};
use crate::deploy::locate::Place;
use crate::deploy::request::Draft;
use crate::render::helm::{Installer, Release, Setting, Values};
use crate::source::EntryKind;
use crate::yaml::Node;

pub fn release(application: &Node, source: &Node, place: &Place, draft: &mut Draft) -> Option<Release> {
    let mut release = Release::new(&place.folder);
    let tree = draft.locator.project.tree();
    release.has_final_values = !draft.rests_on_chart_defaults();
    release.installer = Installer::Template;
    release.kube_version = text(source, &["helm", "kubeVersion"]).map(Into::into);
    release.api_versions =
        items(source, &["helm", "apiVersions"]).iter().filter_map(Node::text).map(Into::into).collect();
    release.skips_crds = is_on(source, &["helm", "skipCrds"]);
    release.skips_schema = is_on(source, &["helm", "skipSchemaValidation"]);
    let name = text(application, &["metadata", "name"]).filter(|name| !name.contains("{{"));
    release.name = text(source, &["helm", "releaseName"]).filter(|name| !name.contains("{{")).or(name).map(Into::into);
    release.namespace =
        text(source, &["helm", "namespace"]).or(draft.request.unit.namespace.as_deref()).map(Into::into);
    let filled = |written: &str| with_variables(written, application);
    release.values.extend(values_files(application, source, Some(place), draft)?.into_iter().map(Values::File));
    let inline = source.get_path(&["helm", "valuesObject"]).or(source.get_path(&["helm", "values"]));
    release.values.extend(inline.cloned().map(Values::Inline));
    for parameter in items(source, &["helm", "parameters"]) {
        let (name, value) = (text(parameter, &["name"])?, filled(text(parameter, &["value"]).unwrap_or_default()));
        let value = if value.starts_with('{') { value } else { value.replace("\\,", ",").replace(',', "\\,") };
        release.settings.push(Setting {
            assignment: format!("{name}={value}"),
            is_text: is_on(parameter, &["forceString"]),
            span: Some(parameter.get("value").unwrap_or(parameter).span()),
        });
    }
    for parameter in items(source, &["helm", "fileParameters"]) {
        let path = values_path(application, source, text(parameter, &["path"])?, Some(place), draft);
        let found = path.and_then(|place| draft.locator.project.resolve(&place.path));
        match found.filter(|(_, kind)| *kind == EntryKind::File).and_then(|(path, _)| tree.load(&path).ok()) {
            Some(file) => release.set_text(text(parameter, &["name"])?, &file.text, parameter.span()),
            None => release.has_final_values = false,
        }
    }
    Some(release)
}
