use crate::model::gateway::{GROUP, ListenersSpec, RouteSpec};
use crate::predict::network::{find_parent, find_target};
use crate::rules::prelude::*;

check!(traffic / "parent-missing", object: check);

fn check(object: &Object, unit: &Index, report: &mut Report) {
    let of_route = RouteSpec::of(object).into_iter().flat_map(|route| at!(route.parent_refs).items());
    let of_set = ListenersSpec::of(object).and_then(|set| at!(set.parent_ref?));
    let mut previous = None;
    for reference in of_route.chain(of_set) {
        let (kind, namespace) = (reference.group_and_kind(GROUP, "Gateway"), reference.target_namespace());
        // One parent is often named once for each of its listeners.
        let target = Some((kind, namespace, &reference.value.name));
        if std::mem::replace(&mut previous, target) == target {
            continue;
        }
        let parent = match find_parent(unit, reference) {
            Some(parent) => parent.and_then(|parent| Some(parent.object())),
            None if kind == ("", "Service") => find_target(unit, object, kind, namespace, &reference.name),
            None => {
                report.unknown(object, format_args!("{object} has a parent of kind {}, which is not modelled", kind.1));
                continue;
            }
        };
        let name = format_args!("{} {}", kind.1, reference.name);
        match parent {
            Lookup::Found(_) => {}
            Lookup::Unknown(why) => report.unknown(object, format_args!("{name}: {why}")),
            Lookup::Absent(absence) => {
                let place = namespace.map(|namespace| format!("in namespace {namespace}")).unwrap_or("there".into());
                report
                    .absent(at!(reference.name), absence, format!("{object} attaches to {name}, which is not {place}"))
                    .label("no such parent")
                    .symptom("nothing picks it up: it gets no status and no requests")
                    .help("name a parent that exists, with its `namespace` if that is another one");
            }
        }
    }
}
