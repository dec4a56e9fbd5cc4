use std::sync::LazyLock;

use foldhash::HashSet;
use memchr::memmem::Finder;

use crate::index::Absence;
use crate::predict::network::{Call, Port, Setting, calls_in, first_declaring, pod_port, selected_pods, service_ports};
use crate::rules::prelude::*;
use crate::rules::{Check, Run};
use crate::support::spelling;
use crate::support::wording::listed;

check!(traffic / "service-address", workload: check_workload);
inventory::submit!(Check { rule: &RULE, run: Run::Object(check_object) });

static SERVICE_SUFFIX: LazyLock<Finder> = LazyLock::new(|| Finder::new(".svc"));

fn has_cluster_name(text: &str) -> bool {
    SERVICE_SUFFIX.find(text.as_bytes()).is_some()
}

/// A short name counts only in a URL. In a file it may be an example, or belong to another network.
fn may_call(setting: &Setting) -> bool {
    has_cluster_name(setting.text) || (!setting.is_bulk && setting.text.contains("://"))
}

fn check_workload(workload: &Workload, unit: &Index, report: &mut Report) {
    let mut settings = Vec::new();
    for (_, container) in workload.containers() {
        let words = at!(container.command).items().chain(at!(container.args).items()).map(|word| ("", word));
        let variables = at!(container.env).items();
        let values = variables.filter_map(|variable| Some((variable.value.name.as_str(), at!(variable.value?)?)));
        let all = words.chain(values).map(|(name, text)| Setting {
            name,
            text: text.value,
            place: text.place,
            is_bulk: false,
        });
        settings.extend(all.filter(may_call));
    }
    check_settings(settings, workload.object, unit, report);
}

/// A ConfigMap, the values of a release, and the settings of whatever else an operator runs.
fn check_object(object: &Object, unit: &Index, report: &mut Report) {
    let is_config_map = object.is("", "ConfigMap");
    let group = &object.group;
    if !is_config_map && (!group.contains('.') || group.ends_with(".k8s.io") || group.ends_with("istio.io")) {
        return;
    }
    let mut settings = Vec::new();
    object.place().key(if is_config_map { "data" } else { "spec" }).walk("", &mut |name, place| {
        let is_bulk = !(is_config_map && name.ends_with("URL"));
        settings.extend(place.text().map(|text| Setting { name, text, place, is_bulk }).filter(may_call));
    });
    check_settings(settings, object, unit, report);
}

fn check_settings(settings: Vec<Setting>, caller: &Object, unit: &Index, report: &mut Report) {
    let mut seen = HashSet::default();
    for call in settings.into_iter().flat_map(|setting| calls_in(unit, setting, caller.namespace())) {
        let is_telling = call.qualified_name().is_some() || !call.setting.is_bulk;
        if is_telling && seen.insert((call.host, call.port)) {
            check_port(&call, report);
            check_headless_port(&call, unit, report);
            check_name(&call, unit, report);
        }
    }
}

fn check_port(call: &Call, report: &mut Report) -> Option<()> {
    let (service, port) = (call.service?, call.port?);
    let is_surely_it = call.qualified_name().is_none() || service.object().namespace.is_some();
    // The name of a headless Service stands for its Pods, and an alias has no ports of its own.
    let is_open = service.is_headless() || service.is_of_type("ExternalName");
    // A file may add the port further on, as nginx does to a variable.
    let is_whole = || !call.setting.is_bulk || call.setting.text.contains(&format!("{}:{port}", call.host));
    if is_surely_it && !is_open && service_ports(service).all(|own| own.port != port) && is_whole() {
        let ports = listed(service_ports(service).map(|own| own.port));
        report
            .warning(
                call.setting.place,
                format!("{} is called on port {port}, which {service} does not have", call.host),
            )
            .label(format!("no port {port}"))
            .related(service.place.key("spec").key("ports"), format!("its ports: {ports}"))
            .symptom("the name resolves, but connections time out or are refused")
            .help("use one of the Service's own ports, not that of its Pods");
    }
    Some(())
}

/// No proxy stands between a client and the Pods of a headless Service, so nothing turns `port` into `targetPort`.
fn check_headless_port(call: &Call, unit: &Index, report: &mut Report) -> Option<()> {
    let (service, called) = (call.service.filter(|service| service.is_headless())?, call.port?);
    let (port, workloads) = (call.service_port()?, selected_pods(unit, service));
    let target = pod_port(&workloads.first()?, port.target(), port.protocol()).filter(|target| *target != called)?;
    let is_declared = |number| first_declaring(&workloads, Port::Number(number), port.protocol()).is_some();
    let is_whole = !call.setting.is_bulk || call.setting.text.contains(&format!("{}:{called}", call.host));
    if is_whole && is_declared(target) && !is_declared(called) {
        report
            .warning(
                call.setting.place,
                format!("{} is called on port {called}, but {service} is headless and maps no ports", call.host),
            )
            .label("the name leads straight to the Pods")
            .related(port.target_place(), format!("the Pods listen on {target}"))
            .symptom("the name resolves, but connections are refused")
            .help(format!("call port {target}, or remove `clusterIP: None`"));
    }
    Some(())
}

fn check_name(call: &Call, unit: &Index, report: &mut Report) -> Option<()> {
    let (namespace, name) = call.qualified_name().filter(|_| call.service.is_none())?;
    let Lookup::Absent(absence) = unit.find_object("", "Service", Some(namespace), name) else { return None };
    let mut near_miss = absence.near_miss.filter(|_| unit.operator_in(Some(namespace)).is_none())?;
    let meant = near_miss.place.object;
    let home = meant.namespace()?;
    // A namesake in a namespace that these files say nothing about may well exist.
    let is_telling = home == namespace || spelling::slips(namespace, home).is_some() || unit.is_complete;
    if is_telling {
        if meant.name != name || home != namespace {
            near_miss.help = format!("did you mean `{}.{home}.svc`?", meant.name);
        }
        let absence = Absence { is_certain: false, near_miss: Some(near_miss) };
        report
            .absent(call.setting.place, absence, format!("{} is called, but no Service has that name", call.host))
            .label("no such Service")
            .symptom("every lookup of the name fails with \"no such host\"");
    }
    Some(())
}
