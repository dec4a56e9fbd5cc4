use crate::model::gateway::{GROUP, ROUTE_KINDS};
use crate::model::{Place, has_placeholder};
use crate::rules::prelude::*;
use crate::support::spelling;

check!(traffic / "reference-kind-unknown", object: check);

/// For `Place::along`, with the group that the reference defaults to and the usual kinds. The first is the default.
const REFERENCES: [(&str, &str, &[&str]); 6] = [
    ("spec listeners * allowedRoutes kinds *", GROUP, &ROUTE_KINDS),
    ("spec listeners * tls certificateRefs *", "", &["Secret"]),
    ("spec parentRefs *", GROUP, &["Gateway", "ListenerSet"]),
    ("spec rules * backendRefs *", "", &["Service"]),
    ("spec rules * filters * requestMirror backendRef", "", &["Service"]),
    ("spec validation caCertificateRefs *", "", &["ConfigMap", "Secret"]),
];

fn check(object: &Object, _: &Index, report: &mut Report) {
    if object.group != GROUP {
        return;
    }
    for (path, group, kinds) in REFERENCES {
        for reference in object.place().along(path) {
            check_reference(reference, group, kinds, report);
        }
    }
}

fn check_reference(reference: Place, usual_group: &str, kinds: &[&str], report: &mut Report) -> Option<()> {
    let [group_place, kind_place] = ["group", "kind"].map(|key| reference.key(key));
    let (group, kind) = (group_place.text().unwrap_or(usual_group), kind_place.text().unwrap_or(kinds[0]));
    if has_placeholder(group) || has_placeholder(kind) {
        return None;
    }
    // The group of a custom resource has a dot. Several controllers take `core` for the empty one.
    let is_no_group = !group.contains('.') && group != "core";
    let (place, help) = if group == usual_group {
        let meant = spelling::closest(kind, kinds).filter(|_| !kinds.contains(&kind))?;
        (kind_place, format!("did you mean `{meant}`?"))
    } else if kinds.contains(&kind) && (is_no_group || spelling::slips(group, usual_group).is_some() || group == GROUP)
    {
        (group_place, format!("write `group: \"{usual_group}\"`"))
    } else {
        return None;
    };
    let message = format!("{} refers to the kind {kind} of the group \"{group}\", which does not exist", place.object);
    report
        .warning(place, message)
        .label("no such kind")
        .symptom("the controller cannot resolve the reference, so the requests that need it fail")
        .help(help);
    Some(())
}
