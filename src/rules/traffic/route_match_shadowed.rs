use foldhash::{HashMap, HashSet};

use crate::model::Place;
use crate::model::gateway::{GROUP, ROUTE_KINDS, RouteSpec};
use crate::predict::network::{attach, rule_matches};
use crate::rules::prelude::*;
use crate::yaml::Node;

check!(traffic / "route-match-shadowed", unit: check);

/// One entry of `matches`, and its rule.
#[derive(Clone, Copy)]
struct Claim<'a> {
    place: Place<'a>,
    rule: Place<'a>,
}

fn check(unit: &Index, report: &mut Report) {
    let own = ROUTE_KINDS.into_iter().flat_map(|kind| unit.own.of_kind(GROUP, kind));
    let routes = own.chain(unit.live_sharing_keys("route matches", requests_of));
    let routes: Vec<_> = routes.filter_map(RouteSpec::of).collect();
    let mut users: HashMap<&str, usize> = HashMap::default();
    routes.iter().flat_map(|route| hostnames(*route)).for_each(|hostname| *users.entry(hostname).or_default() += 1);
    let mut owners = HashMap::default();
    for &route in &routes {
        let shared: Vec<_> = hostnames(route).filter(|hostname| users[hostname] > 1).collect();
        if route.rules.len() < 2 && shared.is_empty() {
            continue;
        }
        let (object, claims) = (route.object(), first_claims(route, report));
        let attachments = at!(route.parent_refs).items().filter_map(|reference| attach(unit, route, reference));
        let listeners = attachments.filter(|it| it.is_certain).flat_map(|attachment| attachment.listeners);
        let mut rivals = HashSet::default();
        for listener in listeners {
            for &hostname in shared.iter().filter(|it| it.is_empty() || listener.takes_hostname(it) == Some(true)) {
                for (requests, claim) in &claims {
                    let key = (listener.object().id, &listener.value.name, &object.kind, hostname, requests.clone());
                    let first: Claim = *owners.entry(key).or_insert(*claim);
                    let rival = first.place.object;
                    let is_itself = (&rival.name, &rival.namespace) == (&object.name, &object.namespace);
                    if !is_itself
                        && !unit.may_be_alternatives(rival, object)
                        && acts_otherwise(first, *claim)
                        && rivals.insert(rival.id)
                    {
                        let (own, other) =
                            if object.id.origin == unit.origin { (*claim, first) } else { (first, *claim) };
                        report_rivals(own, other, &format!("{hostname}{requests}"), &listener.name, report);
                    }
                }
            }
        }
    }
}

fn requests_of(object: &Object) -> Vec<String> {
    let Some(route) = RouteSpec::of(object) else { return Vec::new() };
    let matches = at!(route.rules).items().flat_map(|rule| rule_matches(rule.place));
    matches.flat_map(|(requests, _)| hostnames(route).map(move |hostname| format!("{hostname}{requests}"))).collect()
}

/// A route with no hostname has the empty one.
fn hostnames(route: At<'_, RouteSpec>) -> impl Iterator<Item = &str> {
    route.value.hostnames.iter().map(String::as_str).chain(route.hostnames.is_empty().then_some(""))
}

/// Each distinct match of a route, with the first rule that has it. Reports the later rules.
fn first_claims<'a>(route: At<'a, RouteSpec>, report: &mut Report) -> Vec<(String, Claim<'a>)> {
    let mut claims: Vec<(String, Claim)> = Vec::new();
    let mut positions = HashMap::default();
    for rule in at!(route.rules).items().map(|rule| rule.place) {
        let mut is_reported = false;
        for (requests, place) in rule_matches(rule) {
            let (claim, position) = (Claim { place, rule }, *positions.entry(requests.clone()).or_insert(claims.len()));
            match claims.get(position) {
                None => claims.push((requests, claim)),
                Some((_, first)) if !is_reported && !requests.is_empty() && acts_otherwise(*first, claim) => {
                    is_reported = true;
                    report
                        .warning(place, format!("two rules of {} match {requests}, and the first takes all", route.object()))
                        .label("never chosen")
                        .related(first.place, "the same match")
                        .symptom("the later rule gets none of these requests")
                        .help("make one match more specific; to split requests, list both backends in one rule with weights");
                }
                Some(_) => {}
            }
        }
    }
    claims
}

fn report_rivals(own: Claim, other: Claim, requests: &str, listener: &str, report: &mut Report) {
    let (object, rival) = (own.place.object, other.place.object);
    let requests = if requests.is_empty() { "every connection" } else { requests };
    report
        .warning(own.place, format!("{object} and {rival} both match {requests} on listener {listener}"))
        .label("claimed here")
        .related(other.place, "and here")
        .symptom("the route that was created first takes all of these requests, and the other gets none")
        .help("give one of them another hostname, a more specific match, or a `sectionName` of another listener");
}

fn acts_otherwise(one: Claim, other: Claim) -> bool {
    let is_apart = one.rule.object.namespace != other.rule.object.namespace && one.rule.key("backendRefs").exists();
    is_apart
        || ["backendRefs", "filters"]
            .into_iter()
            .any(|key| !is_alike(one.rule.key(key).node(), other.rule.key(key).node()))
}

/// Equal but for the place and the order of keys.
fn is_alike(one: Option<&Node>, other: Option<&Node>) -> bool {
    let (Some(one), Some(other)) = (one, other) else { return one.is_none() && other.is_none() };
    (one.text(), one.items().len(), one.entries().len()) == (other.text(), other.items().len(), other.entries().len())
        && one.items().iter().zip(other.items()).all(|(left, right)| is_alike(Some(left), Some(right)))
        && one.entries().iter().all(|entry| is_alike(one.get(entry.name()), other.get(entry.name())))
}
