use k8s_openapi::api::core::v1::Service;

use super::NO_ENDPOINTS;
use crate::index::{Namesakes, NearMiss, Store, Unknown};
use crate::model::Place;
use crate::predict::network::{all_routes, endpoints_command, service_ports};
use crate::rules::prelude::*;
use crate::schema::selector::Labelled;
use crate::support::spelling;
use crate::support::wording::listed;

check!(traffic / "service-without-endpoints", object: check);

const SLICE: (&str, &str) = ("discovery.k8s.io", "EndpointSlice");
const SERVICE_LABEL: &str = "kubernetes.io/service-name";
/// How many slices of a namespace are searched for a near miss.
const MOST_COMPARED: usize = 32;

/// The EndpointSlices and Endpoints of all units and the cluster, by the name of their Service.
struct ByService(Namesakes);

struct IsInMesh(bool);

impl ByService {
    fn new(store: &Store) -> Self {
        let slices = store.of_kind(SLICE.0, SLICE.1).filter_map(|slice| Some((slice.label(SERVICE_LABEL)?, slice)));
        let lists = slices.chain(store.of_kind("", "Endpoints").map(|endpoints| (endpoints.name.as_str(), endpoints)));
        Self(Namesakes::new(lists.map(|(name, list)| (name, list.namespace(), list.id))))
    }
}

fn check(service: At<'_, Service>, unit: &Index, report: &mut Report) {
    if service.pod_selector().is_some() || service.is_of_type("ExternalName") {
        return;
    }
    let object = service.object();
    let lists = unit.tables(ByService::new).flat_map(|table| table.0.get(&object.name, object.namespace()));
    let lists = lists.map(|id| unit.world.object(id));
    let is_current = |list: &&Object| list.id.origin == unit.origin || !unit.replaces(list);
    let lists: Vec<_> = lists.filter(|list| list.may_be_in(object.namespace())).filter(is_current).collect();
    if lists.is_empty() { report_absent(service, unit, report) } else { check_port_names(service, &lists, report) }
}

fn report_absent(service: At<'_, Service>, unit: &Index, report: &mut Report) {
    let object = service.object();
    // In a mesh, a Service may be no more than a name that routes redirect.
    let is_in_mesh = unit.memo(|| {
        let has_service_parent = |route: &Object| {
            route.place().key("spec").key("parentRefs").items().any(|it| it.key("kind").text() == Some("Service"))
        };
        let mut virtual_services = unit.all_objects("networking.istio.io", "VirtualService");
        IsInMesh(virtual_services.next().is_some() || all_routes(unit).any(has_service_parent))
    });
    let lookup = match is_in_mesh.0 || unit.operator_in(object.namespace()).is_some() {
        true => Lookup::<()>::Unknown(Unknown::Operator),
        false => unit.not_found(object.namespace(), || near_miss(object, unit)),
    };
    match lookup {
        Lookup::Found(()) => {}
        Lookup::Unknown(why) => report.unknown(object, format_args!("the endpoints of {service}: {why}")),
        Lookup::Absent(absence) => {
            report
                .absent(object, absence, format!("{service} has no selector, and no EndpointSlice names it"))
                .related(at!(service.spec), "no selector")
                .symptom(NO_ENDPOINTS)
                .confirm(endpoints_command(service))
                .help(format!("add a selector, or an EndpointSlice labelled `{SERVICE_LABEL}: {}`", object.name));
        }
    }
}

fn near_miss<'a>(service: &Object, unit: &Index<'a>) -> Option<NearMiss<'a>> {
    let (namespace, name) = (service.namespace(), service.name.as_str());
    let is_meant = |slice: &&Object| match slice.label(SERVICE_LABEL) {
        Some(label) => spelling::slips(label, name).is_some(),
        None => slice.name.starts_with(name),
    };
    let slice = unit.own.in_namespace(SLICE.0, SLICE.1, namespace).take(MOST_COMPARED).find(is_meant);
    let mislabelled = slice.map(|slice| NearMiss {
        place: slice.place().key("metadata").key("labels").key(SERVICE_LABEL),
        difference: format!("{slice} is not labelled with the name of the Service"),
        help: format!("label it `{SERVICE_LABEL}: {name}`"),
    });
    mislabelled.or_else(|| {
        let namesake =
            ["Deployment", "DaemonSet"].into_iter().find_map(|it| unit.own.find("apps", it, namespace, name))?;
        let difference = format!("there is a {namesake}");
        Some(NearMiss { place: namesake.name_place(), difference, help: "add a selector for its Pods".into() })
    })
}

fn ports_of(list: &Object) -> impl Iterator<Item = Place<'_>> {
    let holders = list.place().key("subsets").items().chain([list.place()]);
    holders.flat_map(|holder| holder.key("ports").items())
}

fn check_port_names(service: At<'_, Service>, lists: &[&Object], report: &mut Report) {
    let ports = || lists.iter().flat_map(|list| ports_of(list));
    let Some(first) = ports().next().filter(|_| !service.is_headless()) else { return };
    let names = || ports().map(|port| port.key("name").text().unwrap_or_default());
    let shown = |name: &str| if name.is_empty() { "an unnamed one".to_owned() } else { format!("`{name}`") };
    for port in service_ports(service) {
        let name = port.name.as_deref().unwrap_or_default();
        if names().all(|other| other != name) {
            report
                .error(port, format!("port {} of {service} pairs with no port of {}", port.port, first.object))
                .label(format!("needs {}", shown(name)))
                .related(first, format!("has {}", listed(names().map(shown))))
                .symptom(NO_ENDPOINTS)
                .confirm(endpoints_command(service))
                .help("give both ports the same name: they are paired by name, not by number");
        }
    }
}
