use super::follow;
use crate::diagnostic::{Severity, rule};
use crate::fleet::Apply;
use crate::model::{Place, has_placeholder};
use crate::rules::prelude::*;
use crate::schema::{self, Shape, Step, Suggestion, Versions};
use crate::support::wording::listed;

rule!(pub RULE = admission / "unknown-field");

/// `versions` are those that do have the field.
pub fn report(
    object: &Object,
    root: Shape,
    path: &[Step],
    versions: Option<Versions>,
    unit: &Index,
    report: &mut Report,
) {
    let Some((&Step::Key(name), way)) = path.split_last() else { return };
    let parent = follow(object, way);
    let Some((mapping, entry)) = parent.node().and_then(|node| Some((node, node.entry(name)?))) else { return };
    let severity = match entry.value.is_null() && unit.unit_of(object).apply_of(&object.node) != Apply::ServerSide {
        // Client-side apply drops a key without a value before the server sees it.
        true => Severity::Note,
        false if has_placeholder(name) || unit.unit_of(object).drops_unknown_fields(&object.node) => Severity::Warning,
        false => Severity::Error,
    };
    let key = entry.key.span();
    let mut message = format!("{object} has an unknown field `{name}` {}", position(parent));
    let mut fix = None;
    let help = if let Some(versions) = versions {
        let (version, change) = (unit.options.kube_version, versions.change_around(unit.options.kube_version));
        let verb = if change > version { "first appears" } else { "was removed" };
        message += &format!(": it {verb} in Kubernetes {change}");
        format!("remove it, or pass --kube-version if the cluster does not run {version}")
    } else {
        match schema::suggest(root, way, mapping, name) {
            Suggestion::Spelling { name: meant, is_certain } => {
                let rename = mapping.entry(&meant).is_none().then(|| Fix::replace(key, name, &meant));
                fix = rename.map(|fix| if is_certain { fix } else { fix.unsafe_to_assume() });
                format!("did you mean `{meant}`?")
            }
            Suggestion::Further { up_to } => {
                format!("`{name}` belongs {}: indent it less", position(follow(object, &way[..up_to])))
            }
            Suggestion::Deeper { path } => format!("`{name}` belongs deeper, in `{path}`"),
            Suggestion::OneOf(names) if names.is_empty() => "remove it".into(),
            Suggestion::OneOf(names) => format!("remove it; the fields here are {}", listed(names)),
        }
    };
    report.rule = &RULE;
    let finding = report.add(severity, parent.key(name), message);
    // A placeholder in the value does not excuse the key.
    finding.diagnostic.severity = severity;
    finding.span(key).label("unknown field").help(help).fix(fix).spoils_object();
    finding
        .symptom("`kubectl apply` fails with a strict decoding error; a tool that does not validate drops the field");
}

pub fn position(mapping: Place) -> String {
    match mapping.path() {
        path if path.is_empty() => "at the top level".into(),
        path => format!("in `{path}`"),
    }
}
