use foldhash::{HashMap, HashSet};
use k8s_openapi::api::networking::v1::{Ingress, IngressClass};

use crate::predict::network::{Backend, backends, describe_path};
use crate::rules::prelude::*;

check!(traffic / "ingress-path-duplicate", unit: check);

/// Parts of the annotations that tell two rules for one path apart, or order them.
const TIE_BREAKERS: [&str; 6] =
    ["canary", "/conditions.", "group.order", "router.priority", "router.entrypoints", "konghq.com/"];
/// These classes make a load balancer for each Ingress, unless Ingresses are grouped.
const ONE_BALANCER_EACH: [&str; 4] = ["alb", "gce", "tailscale", "cilium"];

fn check(unit: &Index, report: &mut Report) {
    let default_class = unit.all::<IngressClass>().find(|class| class.is_default()).map(|class| &class.object().name);
    let mut owners = HashMap::default();
    let own = unit.own.of_kind("networking.k8s.io", "Ingress");
    for ingress in own.chain(unit.live_sharing_keys("Ingress paths", paths_of)).filter_map(Object::typed::<Ingress>) {
        let object = ingress.object();
        let mut annotations = object.place().key("metadata").key("annotations").entries();
        if annotations.any(|(key, _)| TIE_BREAKERS.iter().any(|part| key.contains(part))) {
            continue;
        }
        let class = ingress.class_name().or(default_class.map(|name| name.as_str())).unwrap_or_default();
        let group = object.annotation("alb.ingress.kubernetes.io/group.name");
        let mut rivals = HashSet::default();
        for backend in backends(object) {
            let Some(path) = path_of(&backend) else { continue };
            let host = backend.host.unwrap_or_default();
            // With no class and no host, nothing says that the two share an address.
            let is_alone = ONE_BALANCER_EACH.iter().any(|it| class.starts_with(it)) || (class, host) == ("", "");
            let balancer = (class, group, (is_alone && group.is_none()).then_some(object.id));
            let first: Backend = *owners.entry((balancer, host, path.clone())).or_insert(backend);
            let rival = first.referrer();
            let is_redefined =
                rival.id != object.id && (&rival.name, &rival.namespace) == (&object.name, &object.namespace);
            if target(&first) == target(&backend)
                || is_redefined
                || unit.may_be_alternatives(rival, object)
                || !rivals.insert(rival.id)
            {
                continue;
            }
            let (own, other) = if object.id.origin == unit.origin { (backend, first) } else { (first, backend) };
            let who =
                if rival.id == object.id { format!("{object} sends") } else { format!("{object} and {rival} send") };
            report
                .warning(own.rule, format!("{who} {host}{path} to two backends"))
                .label(format!("to Service {}", *own.name))
                .related(other.rule, format!("to Service {}", *other.name))
                .symptom("one of the backends gets none of the requests that are meant for it")
                .help("give one of them another host or path");
        }
    }
}

fn path_of(backend: &Backend) -> Option<String> {
    Some(describe_path(backend.rule.key("pathType").text()?, backend.rule.key("path").text().unwrap_or("/")))
}

fn paths_of(object: &Object) -> Vec<String> {
    let backends = if object.kind == "Ingress" { backends(object) } else { Vec::new() };
    backends
        .iter()
        .filter_map(|backend| Some(format!("{}{}", backend.host.unwrap_or_default(), path_of(backend)?)))
        .collect()
}

fn target<'a>(backend: &Backend<'a>) -> (Option<&'a str>, &'a str) {
    (backend.namespace, backend.name.value)
}
