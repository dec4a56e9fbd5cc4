use crate::diagnostic::Severity;
use crate::model::gateway::{AllowedNamespaces, Listener, ListenersSpec, Reference, RouteSpec};
use crate::predict::network::{Attachment, Refusal, attach, kinds_carried, namespace_definition};
use crate::rules::Finding;
use crate::rules::prelude::*;
use crate::schema::selector::Selector;
use crate::support::spelling::closest;
use crate::support::wording::listed;

check!(traffic / "route-not-accepted", object: check);

fn check(object: &Object, unit: &Index, report: &mut Report) {
    let Some(route) = RouteSpec::of(object) else { return };
    let references = at!(route.parent_refs).items();
    let attachments: Vec<_> = references.map(|reference| (reference, attach(unit, route, reference))).collect();
    let is_served = attachments.iter().any(|(_, it)| it.as_ref().is_none_or(|it| !it.listeners.is_empty()));
    for (reference, attachment) in &attachments {
        let Some(Attachment { parent, listeners, is_certain, refusal }) = attachment else { continue };
        match refusal {
            _ if *is_certain => {}
            _ if !listeners.is_empty() => report.unknown(
                object,
                format_args!(
                    "whether {} takes {object}; its Namespace, or --namespace, would settle it",
                    parent.object()
                ),
            ),
            Some((refusal, listener)) => {
                let finding = refused(route, *reference, *refusal, *listener, unit, report);
                // A route may list the hostnames of one Gateway and be attached to all.
                if is_served && *refusal == Refusal::Hostname {
                    finding.at_most(Severity::Warning);
                }
            }
            None => picks_no_listener(*reference, *parent, report),
        }
    }
    if is_served {
        note_unserved_hostname(route, attachments.iter().map(|(_, attachment)| attachment.as_ref()).collect(), report);
    }
}

fn symptom(reason: &str) -> String {
    format!("the route reports Accepted=False ({reason}), and gets no requests from this parent")
}

fn picks_no_listener(reference: At<'_, Reference>, parent: At<'_, ListenersSpec>, report: &mut Report) {
    let names = || parent.value.listeners.iter().map(|listener| listener.name.as_str());
    let section = at!(reference.section_name?);
    let (place, wanted) = match (section.filter(|it| names().all(|name| name != it.as_str())), at!(reference.port?)) {
        (Some(section), _) => (section.place, format!("named {}", *section)),
        (None, Some(port)) => (
            port.place,
            format!("{}on port {}", section.map(|it| format!("named {} ", *it)).unwrap_or_default(), *port),
        ),
        (None, None) => return,
    };
    let ports = parent.listeners.iter().map(|listener| format!("{} (port {})", listener.name, listener.port));
    let finding = report
        .error(place, format!("{} asks for a listener {wanted}, but {} has none", reference.object(), parent.object()))
        .label("picks no listener")
        .related(at!(parent.listeners), format!("its listeners: {}", listed(ports)))
        .symptom(symptom("NoMatchingParent"));
    match section.and_then(|it| Some((it, closest(&it, names()).filter(|meant| *meant != it.as_str())?))) {
        Some((section, meant)) => finding
            .help(format!("did you mean `{meant}`?"))
            .fix(Fix::replace(section.place.value_span(), section.value, meant).unsafe_to_assume()),
        None => finding.help("name one of its listeners, or leave out `sectionName` and `port` to use all that fit"),
    };
}

fn refused<'r>(
    route: At<'_, RouteSpec>,
    reference: At<'_, Reference>,
    refusal: Refusal,
    listener: At<'_, Listener>,
    unit: &Index,
    report: &'r mut Report,
) -> &'r mut Finding {
    let (object, Listener { name, protocol, .. }) = (route.object(), listener.value);
    let start = format!("listener {name} of {} does not accept {object}", listener.object());
    let finding = match refusal {
        Refusal::Protocol => report
            .error(reference, format!("{start}: it speaks {protocol}"))
            .related(at!(listener.protocol), format!("carries {}", listed(kinds_carried(protocol).unwrap_or_default())))
            .help("attach the route to a listener of its own protocol"),
        Refusal::Kind => report
            .error(reference, format!("{start}: it allows other kinds"))
            .related(at!(listener.allowed_routes.kinds), format!("does not list {}", object.kind))
            .help(format!("add `kind: {}` to allowedRoutes.kinds", object.kind)),
        Refusal::Namespace => {
            let message =
                format!("{start}: it takes no routes from namespace {}", object.namespace().unwrap_or_default());
            let finding = report.error(reference, message);
            explain_namespaces(finding, at!(listener.allowed_routes.namespaces), "allowedRoutes", object, unit)
        }
        Refusal::Hostname => {
            let own = listener.hostname.as_deref().unwrap_or_default();
            let is_bare = route.hostnames.iter().any(|hostname| own.strip_prefix("*.") == Some(hostname));
            return report
                .error(at!(route.hostnames), format!("{start}: it serves {own}, not {}", listed(&route.hostnames)))
                .label("outside the listener's hostname")
                .related(
                    at!(listener.hostname),
                    if is_bare { "a wildcard leaves out the bare domain" } else { "the only hostname that it serves" },
                )
                .related(reference, "attached here")
                .symptom(symptom("NoMatchingListenerHostname"))
                .help("use a hostname that the listener covers, or add a listener for this one");
        }
    };
    finding.label("not accepted").symptom(symptom("NotAllowedByListeners"))
}

/// Shows why the `namespaces` of `field` leave out those of `child`.
pub fn explain_namespaces<'r>(
    finding: &'r mut Finding,
    namespaces: At<'_, AllowedNamespaces>,
    field: &str,
    child: &Object,
    unit: &Index,
) -> &'r mut Finding {
    let name = child.namespace().unwrap_or_default();
    let Some(selector) = at!(namespaces.selector?).filter(|_| namespaces.from.as_deref() == Some("Selector")) else {
        let written = namespaces.from.as_ref().map(|from| format!("allows `{from}`"));
        return finding
            .related(namespaces, written.unwrap_or_else(|| format!("has no {field}.namespaces")))
            .help(format!("set {field}.namespaces.from to `All`, or to a `Selector` that matches namespace {name}"));
    };
    let wanted = Selector::from(selector.value);
    finding.related(selector, format!("asks for {wanted}"));
    if let Some(namespace) = namespace_definition(unit, name) {
        finding.related(namespace, "its labels do not match");
    }
    finding.help(format!("give Namespace {name} labels that match {wanted}"))
}

fn note_unserved_hostname(route: At<'_, RouteSpec>, attachments: Option<Vec<&Attachment>>, report: &mut Report) {
    let Some(attachments) = attachments else { return };
    let listeners = || attachments.iter().flat_map(|attachment| &attachment.listeners);
    for hostname in at!(route.hostnames).items() {
        if listeners().all(|listener| listener.takes_hostname(&hostname) == Some(false)) {
            report
                .note(hostname, format!("no listener that accepts {} serves {}", route.object(), *hostname))
                .symptom("requests for this hostname do not reach the route; those for its others do")
                .help("add a listener for this hostname, or remove it");
        }
    }
}
