//! Which listeners accept a route, and which Gateway accepts a ListenerSet.

use super::{find_target, is_same_namespace, namespace_matches, only_definition};
use crate::index::{Absence, Index, Lookup, NearMiss, Unknown};
use crate::model::gateway::{AllowedNamespaces, GROUP, Listener, ListenersSpec, Reference, RouteSpec};
use crate::model::{At, Object, at, has_placeholder};

/// In the order that a controller tests them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Refusal {
    Protocol,
    Kind,
    Namespace,
    Hostname,
}

/// What the listeners that one entry of `parentRefs` picks say to the route.
#[derive(Debug)]
pub struct Attachment<'a> {
    pub parent: At<'a, ListenersSpec>,
    /// Those that accept it, or may.
    pub listeners: Vec<At<'a, Listener>>,
    /// Whether one of them is known to.
    pub is_certain: bool,
    /// The listener that came nearest to accepting it, among those that do not.
    pub refusal: Option<(Refusal, At<'a, Listener>)>,
}

/// The Gateway or ListenerSet that a reference names; `None` for a parent of another kind, such as a mesh's Service.
pub fn find_parent<'a>(unit: &Index<'a>, reference: At<'_, Reference>) -> Option<Lookup<'a, At<'a, ListenersSpec>>> {
    let kind @ (GROUP, "Gateway" | "ListenerSet") = reference.group_and_kind(GROUP, "Gateway") else { return None };
    let (namespace, name) = (reference.target_namespace(), reference.value.name.as_str());
    let parent = match find_target(unit, reference.object(), kind, namespace, name) {
        elsewhere @ Lookup::Unknown(Unknown::Elsewhere) => {
            only_definition(unit, kind, namespace, name).map_or(elsewhere, Lookup::Found)
        }
        Lookup::Absent(absence) if reference.namespace.is_none() => {
            let stores = [&unit.own, unit.live].into_iter().chain(unit.others());
            let namesake = stores.into_iter().find_map(|store| store.named(kind.0, kind.1, name).next());
            let forgotten = namesake.map(|parent| NearMiss {
                help: format!("add `namespace: {}` to the reference", parent.namespace().unwrap_or_default()),
                ..NearMiss::other_namespace(parent, namespace)
            });
            Lookup::Absent(Absence { near_miss: forgotten.or(absence.near_miss), ..absence })
        }
        answer => answer,
    };
    Some(parent.and_then(ListenersSpec::of))
}

/// `None` unless the parent is a Gateway or ListenerSet that is at hand.
pub fn attach<'a>(unit: &Index<'a>, route: At<'_, RouteSpec>, reference: At<'_, Reference>) -> Option<Attachment<'a>> {
    let parent = find_parent(unit, reference)?.found()?;
    let mut attachment = Attachment { parent, listeners: Vec::new(), is_certain: false, refusal: None };
    let may_be = |one: &str, other: &str| one == other || has_placeholder(one) || has_placeholder(other);
    let is_picked = |listener: &At<Listener>| {
        reference.section_name.as_ref().is_none_or(|name| may_be(name, &listener.name))
            && reference.port.is_none_or(|port| port == listener.port)
    };
    for listener in at!(parent.listeners).items().filter(is_picked) {
        match accepts(unit, listener, route) {
            Ok(is_certain) => {
                attachment.listeners.push(listener);
                attachment.is_certain |= is_certain;
            }
            Err(refusal) if attachment.refusal.is_none_or(|(nearest, _)| nearest < refusal) => {
                attachment.refusal = Some((refusal, listener));
            }
            Err(_) => {}
        }
    }
    Some(attachment)
}

/// The kinds of route that a protocol carries; `None` for the protocol of one implementation.
pub fn kinds_carried(protocol: &str) -> Option<&'static [&'static str]> {
    Some(match protocol {
        "HTTP" | "HTTPS" => &["HTTPRoute", "GRPCRoute"],
        "TLS" => &["TLSRoute", "TCPRoute"],
        "TCP" => &["TCPRoute"],
        "UDP" => &["UDPRoute"],
        _ => return None,
    })
}

/// `Ok` holds whether that is certain.
fn accepts(unit: &Index, listener: At<'_, Listener>, route: At<'_, RouteSpec>) -> Result<bool, Refusal> {
    let kind = route.object().kind.as_str();
    let allowed = &listener.allowed_routes;
    let is_listed = allowed.kinds.is_empty() || allowed.kinds.iter().any(|listed| listed.kind == kind);
    let fits_hostname = || {
        let mut answers = route.hostnames.iter().map(|hostname| listener.takes_hostname(hostname));
        if route.hostnames.is_empty() { Some(true) } else { any_of(&mut answers) }
    };
    let test = |answer: Option<bool>, refusal| if answer == Some(false) { Err(refusal) } else { Ok(answer.is_some()) };
    Ok(test(kinds_carried(&listener.protocol).map(|kinds| kinds.contains(&kind)), Refusal::Protocol)?
        & test(Some(is_listed), Refusal::Kind)?
        & test(admits(unit, at!(listener.allowed_routes.namespaces), "Same", route.object()), Refusal::Namespace)?
        & test(fits_hostname(), Refusal::Hostname)?)
}

/// "Or" over answers that may be unknown.
pub fn any_of(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut so_far = Some(false);
    for answer in answers {
        match answer {
            Some(true) => return answer,
            Some(false) => {}
            None => so_far = None,
        }
    }
    so_far
}

/// Whether the object that has these `namespaces` takes `child`, where `from` defaults to `default`.
pub fn admits(unit: &Index, namespaces: At<'_, AllowedNamespaces>, default: &str, child: &Object) -> Option<bool> {
    match namespaces.from.as_deref().unwrap_or(default) {
        "All" => Some(true),
        "None" => Some(false),
        "Same" => is_same_namespace(namespaces.object().namespace(), child.namespace()),
        "Selector" => namespace_matches(unit, child.namespace(), namespaces.selector.as_ref()?.into()),
        _ => None,
    }
}

impl Listener {
    /// A wildcard, on either side, stands for one or more labels.
    pub fn takes_hostname(&self, hostname: &str) -> Option<bool> {
        let Some(own) = self.hostname.as_deref() else { return Some(true) };
        let covers = |wide: &str, narrow: &str| wide.strip_prefix('*').is_some_and(|suffix| narrow.ends_with(suffix));
        let intersects = own == hostname || covers(own, hostname) || covers(hostname, own);
        (intersects || !(has_placeholder(own) || has_placeholder(hostname))).then_some(intersects)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wildcard_covers_any_depth_but_not_the_bare_domain() {
        let takes = |own: &str, hostname| {
            Listener { hostname: Some(own.into()), ..Listener::default() }.takes_hostname(hostname)
        };
        assert_eq!(takes("*.example.com", "a.b.example.com"), Some(true));
        assert_eq!(takes("a.example.com", "*.example.com"), Some(true));
        assert_eq!(takes("*.eu.example.com", "*.example.com"), Some(true));
        assert_eq!(takes("*.example.com", "example.com"), Some(false));
        assert_eq!(takes("*.example.com", "myexample.com"), Some(false));
        assert_eq!(takes("*.${DOMAIN}", "a.example.com"), None);
    }
}
