use k8s_openapi::api::core::v1::{LimitRange, LimitRangeItem};

use super::refusal::within;
use crate::diagnostic::{Severity, Stage};
use crate::index::{EffectivePod, Provenance, Setting, Side};
use crate::model::{Claim, ClaimSource, Place};
use crate::rules::prelude::*;
use crate::schema::quantity::Amount;

check!(controller / "limit-range", object: check);

/// A request or limit, and where most of it is written.
type Value<'a> = Option<(Amount, Place<'a>)>;

struct Breach<'a> {
    /// Completes "container x of Deployment y …".
    fact: String,
    /// `None` when the fault is that nothing is written.
    value: Option<Place<'a>>,
    bound: Place<'a>,
}

fn check(object: &Object, unit: &Index, report: &mut Report) {
    let workload = Workload::of(object);
    if workload.is_none() && object.kind != "PersistentVolumeClaim" {
        return;
    }
    let ranges =
        || unit.all_in::<LimitRange>(object.namespace()).filter(|it| it.object().namespace() == object.namespace());
    let Some(first) = ranges().next() else { return };
    let items = |kind: &'static str| {
        let items = ranges().filter_map(|range| at!(range.spec?.limits)).flat_map(|limits| limits.items());
        items.filter(move |item| item.type_ == kind)
    };
    let found_before = report.findings.len();

    for claim in
        Claim::all_of(object).filter(|it| it.source != ClaimSource::Object || unit.earlier_object(object).is_none())
    {
        let size = claim.size().and_then(|size| Some((Amount::of(&size)?, size.place)));
        let breach =
            items("PersistentVolumeClaim").find_map(|item| breach(item, |_, name| size.filter(|_| name == "storage")));
        if let Some(Breach { fact, value: Some(value), bound }) = breach {
            let finding = report.error(value, format!("{claim} {fact}"));
            finding.related(bound, "the bound").help("ask for a size within the bounds, or change the LimitRange");
            match &workload {
                Some(workload) => finding.refuses_pods(workload, unit, "storage usage per PersistentVolumeClaim"),
                None => finding.stage(Stage::Admission),
            };
        }
    }

    let Some(pod) = workload.map(|it| unit.effective_pod(&it)).filter(|pod| pod.unknown_amount().is_none()) else {
        return;
    };
    let of_containers = pod.containers.iter().find_map(|it| {
        let value =
            |side, name: &str| it.resources.get(side, name).and_then(|setting| Some((setting.amount?, setting.place)));
        let breach = default_below_request(it.resources.iter())
            .or_else(|| items("Container").find_map(|item| breach(item, value)))?;
        let container = it.container;
        Some((format!("container {} of {object}", container.name), at!(container.name).place, breach))
    });
    let of_pod = || {
        let breach = items("Pod").find_map(|item| breach(item, |side, name| pod_value(&pod, side, name)))?;
        Some((format!("the Pod of {object}"), object.name_place(), breach))
    };
    if let Some((subject, name, Breach { fact, value, bound })) = of_containers.or_else(of_pod) {
        let default = value.filter(|value| value.object.id != object.id);
        // Another LimitRange may supply what is missing, and which of two supplies a default is chance.
        let is_certain = if value.is_none() { unit.is_complete } else { default.is_none() || ranges().count() == 1 };
        let place = within(object, value.filter(|_| default.is_none()).unwrap_or(name));
        let finding = report.add(
            if is_certain { Severity::Error } else { Severity::Warning },
            place,
            format!("{subject} {fact}"),
        );
        finding.related(bound, "set here");
        if let Some(default) = default {
            finding.related(default, "the container gets this by default");
        }
        finding
            .refuses_pods(&pod.workload, unit, "forbidden")
            .help("set requests and limits that keep within the LimitRange, or change it");
    } else if report.findings.len() == found_before {
        report.fact(object, format_args!("keeps within {first}"));
    }
}

fn pod_value<'a>(pod: &EffectivePod<'a>, side: Side, resource: &str) -> Value<'a> {
    let total = match pod.pod_level.get(side, resource) {
        Some(setting) => setting.amount?,
        None => pod.total_of_containers(side, resource),
    };
    Some((total, pod.largest(side, resource)?.place))
}

/// The default limit is applied whatever the container requests, and the result is then invalid.
fn default_below_request<'s, 'a: 's>(settings: impl Iterator<Item = &'s Setting<'a>> + Clone) -> Option<Breach<'a>> {
    let mut defaults = settings.clone().filter(|it| it.side == Side::Limit && it.provenance == Provenance::LimitRange);
    defaults.find_map(|limit| {
        let request = settings.clone().find(|it| it.side == Side::Request && it.resource == limit.resource)?;
        let (asked, allowed, resource) = (request.amount?, limit.amount?, limit.resource);
        let range = limit.place.object;
        (asked > allowed && range.namespace() == request.place.object.namespace()).then(|| Breach {
            fact: format!(
                "requests {} {resource}, above the limit of {} that {range} gives it by default",
                asked.show(resource),
                allowed.show(resource)
            ),
            value: Some(request.place),
            bound: limit.place,
        })
    })
}

fn breach<'a>(item: At<'a, LimitRangeItem>, value: impl Fn(Side, &str) -> Value<'a>) -> Option<Breach<'a>> {
    let range = item.object();
    // The side that must be stated comes first.
    let bounds = [
        (at!(item.min), [Side::Request, Side::Limit], std::cmp::Ordering::Less, "below the minimum"),
        (at!(item.max), [Side::Limit, Side::Request], std::cmp::Ordering::Greater, "above the maximum"),
    ];
    let unstated = |side: Side, resource: &str, bound: Place<'a>| {
        Some(Breach { fact: format!("has no {resource} {}, which {range} demands", side.noun()), value: None, bound })
    };
    for (entries, sides, outside, words) in bounds {
        for (resource, bound) in entries.entries() {
            let Some(allowed) = Amount::of(&bound) else { continue };
            if value(sides[0], resource).is_none() {
                return unstated(sides[0], resource, bound.place);
            }
            for (side, (amount, place)) in sides.into_iter().filter_map(|side| Some((side, value(side, resource)?))) {
                if amount.millis().cmp(&allowed.millis()) == outside {
                    let what = if resource == "storage" { "request" } else { side.noun() };
                    let fact = format!(
                        "has a {resource} {what} of {}, {words} of {} in {range}",
                        amount.show(resource),
                        bound.0
                    );
                    return Some(Breach { fact, value: Some(place), bound: bound.place });
                }
            }
        }
    }
    for (resource, bound) in at!(item.max_limit_request_ratio).entries() {
        let stated = |side| value(side, resource).filter(|(amount, _)| *amount > Amount::ZERO);
        let Some((request, _)) = stated(Side::Request) else { return unstated(Side::Request, resource, bound.place) };
        let Some((limit, place)) = stated(Side::Limit) else { return unstated(Side::Limit, resource, bound.place) };
        let is_above =
            |most: Amount| limit.millis().saturating_mul(1000) > most.millis().saturating_mul(request.millis());
        if Amount::of(&bound).is_some_and(is_above) {
            let (limit, request) = (limit.show(resource), request.show(resource));
            let fact = format!(
                "has a {resource} limit of {limit} for a request of {request}, above the ratio of {} in {range}",
                bound.0
            );
            return Some(Breach { fact, value: Some(place), bound: bound.place });
        }
    }
    None
}
