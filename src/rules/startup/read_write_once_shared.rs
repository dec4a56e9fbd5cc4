use ecow::EcoString;
use foldhash::HashMap;
use k8s_openapi::api::core::v1::PodAffinityTerm;
use k8s_openapi::api::storage::v1::CSIDriver;

use crate::diagnostic::Severity;
use crate::index::RolloutBudget;
use crate::model::{Claim, Controller, ObjectId, Place};
use crate::predict::placement::{Binding, HOSTNAME, bind};
use crate::rules::prelude::*;
use crate::schema::selector::Selector;

check!(startup / "read-write-once-shared", workload: check);

const USE_SHARED: &str = "use `ReadWriteMany` storage, or keep the Pods on one Node";
/// Parts of the names of drivers and classes whose volumes are never attached: they stay on one Node, or are shared.
const NOT_ATTACHED: [&str; 10] =
    ["local", "hostpath", "host-path", "no-provisioner", "topolvm", "nfs", "efs", "file", "cephfs", "smb"];
/// Parts of the names of drivers and classes for disks.
const DISKS: [&str; 10] = ["ebs", "gp2", "gp3", "pd.csi", "gce-pd", "disk", "rbd", "block", "cinder", "longhorn"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Storage {
    Disk,
    NotAttached,
    Unknown,
}

/// The workloads of the unit that mount a claim of each name, in the order written.
struct Users(HashMap<EcoString, Vec<ObjectId>>);

/// Why two Pods that use a claim will be on different Nodes.
struct Sharing<'a> {
    who: String,
    cause: Place<'a>,
    severity: Severity,
    help: &'static str,
}

fn check<'a>(workload: &Workload<'a>, unit: &Index<'a>, report: &mut Report) {
    for name in claim_names(workload) {
        let claim = unit.find_object("", "PersistentVolumeClaim", workload.object.namespace(), &name);
        let Some(claim @ Claim { spec, .. }) = claim.found().and_then(Claim::of) else { continue };
        let Some(modes) = at!(spec.access_modes?).filter(|modes| **modes == ["ReadWriteOnce"]) else { continue };
        let storage = storage(&claim, unit);
        if storage == Storage::NotAttached || unit.live.of_kind("", "Node").take(2).count() == 1 {
            continue;
        }
        let sharing = with_other_workload(workload, &name, unit).or_else(|| among_own_pods(workload, storage, unit));
        let Some(Sharing { who, cause, severity, help }) = sharing else { continue };

        let finding = report
            .add(severity, name, format!("{workload} shares {claim} between {who}, but only one Node can attach it"))
            .related(modes, "one Node at a time")
            .symptom("a Pod on a second Node stays in ContainerCreating, with a Multi-Attach error")
            .help(help);
        if cause.exists() {
            finding.related(cause, who);
        }
        if let Some(place) = repulsion(workload, workload) {
            finding.related(place, "keeps the Pods on different Nodes");
        }
    }
}

fn claim_names<'a>(workload: &Workload<'a>) -> impl Iterator<Item = At<'a, String>> + use<'a> {
    workload.mounted_volumes().filter_map(|volume| at!(volume.persistent_volume_claim?.claim_name))
}

fn among_own_pods<'a>(workload: &Workload<'a>, storage: Storage, unit: &Index<'a>) -> Option<Sharing<'a>> {
    let count = Some(unit.pod_count(workload)).filter(|count| count.most > 0 && !stays_together(workload))?;
    let severity = Severity::Warning;
    if matches!(workload.controller, Controller::DaemonSet(_)) {
        return Some(Sharing { who: "a Pod on each Node".into(), cause: count.place, severity, help: USE_SHARED });
    }
    if count.most > 1 {
        let cause = count.autoscaler.filter(|_| count.least <= 1).map_or(count.place, |it| it.most().1);
        let help = "use `ReadWriteMany` storage, or a StatefulSet with a claim for each Pod";
        return Some(Sharing { who: format!("{} Pods", count.most), cause, severity, help });
    }
    let rollout = RolloutBudget::of(workload, 1).filter(|it| it.surge > 0 && it.unavailable == 0)?;
    let is_likely = storage == Storage::Disk || repulsion(workload, workload).is_some();
    Some(Sharing {
        who: "the old and the new Pod of a rollout".into(),
        cause: rollout.place,
        severity: if is_likely { severity } else { Severity::Note },
        help: "set `strategy: {type: Recreate}`",
    })
}

/// Each user of a claim is compared with its first one, and only when both keep running and must be apart.
fn with_other_workload<'a>(workload: &Workload<'a>, claim: &str, unit: &Index<'a>) -> Option<Sharing<'a>> {
    let keeps_running = |workload: &Workload<'a>| !workload.is_batch() && unit.pod_count(workload).most > 0;
    let users = unit.memo(|| {
        let mut users: HashMap<_, Vec<_>> = HashMap::default();
        for user in unit.own.workloads() {
            claim_names(&user).for_each(|name| users.entry(name.as_str().into()).or_default().push(user.object.id));
        }
        Users(users)
    });
    let named = users.0.get(claim)?.iter().filter_map(|&id| Workload::of(unit.object(id)));
    let first = named.filter(|user| user.object.namespace == workload.object.namespace).find(keeps_running)?;
    if first.object.id == workload.object.id || !keeps_running(workload) {
        return None;
    }
    let (own, other) = (workload.pod, first.pod);
    let other_label =
        |(key, value): (&str, At<String>)| at!(other.node_selector).entry(key).filter(|it| **it != *value);
    let other_node = at!(other.node_name?).filter(|it| own.node_name.as_ref().is_some_and(|name| name != it.value));
    let pinned = other_node.or_else(|| at!(own.node_selector).entries().find_map(other_label));
    let cause =
        pinned.map(Place::from).or_else(|| repulsion(workload, &first)).or_else(|| repulsion(&first, workload))?;
    Some(Sharing {
        who: format!("its Pods and those of {first}"),
        cause,
        severity: Severity::Warning,
        help: USE_SHARED,
    })
}

fn storage<'a>(claim: &Claim<'a>, unit: &Index<'a>) -> Storage {
    let driver = match bind(claim, unit) {
        Binding::Provisioned(class) => Some(&class.value.provisioner),
        Binding::Static(volumes) => {
            let Some(volume) = volumes.iter(unit).next().and_then(|volume| volume.value.spec.as_ref()) else {
                return Storage::Unknown;
            };
            if volume.nfs.is_some() || volume.local.is_some() || volume.host_path.is_some() {
                return Storage::NotAttached;
            }
            volume.csi.as_ref().map(|source| &source.driver)
        }
        _ => None,
    };
    let attaches = driver.and_then(|name| unit.find::<CSIDriver>(None, name).found()?.spec.attach_required);
    let name = driver.or(claim.class().map(|class| class.value));
    let is_one_of = |parts: &[&str]| name.is_some_and(|name| parts.iter().any(|part| name.contains(part)));
    if attaches == Some(false) || is_one_of(&NOT_ATTACHED) {
        Storage::NotAttached
    } else if attaches == Some(true) || is_one_of(&DISKS) {
        Storage::Disk
    } else {
        Storage::Unknown
    }
}

/// Whether something seems to hold all its Pods on one Node.
fn stays_together(workload: &Workload) -> bool {
    let affinity = workload.pod.place.key("affinity");
    let required = |kind| affinity.key(kind).key("requiredDuringSchedulingIgnoredDuringExecution");
    let mut expressions =
        required("nodeAffinity").key("nodeSelectorTerms").items().flat_map(|term| term.key("matchExpressions").items());
    workload.pod.node_name.is_some()
        || workload.pod.node_selector.as_ref().is_some_and(|labels| labels.contains_key(HOSTNAME))
        || required("podAffinity").items().any(|term| term.key("topologyKey").text() == Some(HOSTNAME))
        || expressions.any(|it| {
            (it.key("key").text(), it.key("operator").text()) == (Some(HOSTNAME), Some("In"))
                && it.key("values").items().len() == 1
        })
}

/// The anti-affinity that keeps the Pods of `workload` off the Nodes of those of `other`.
fn repulsion<'a>(workload: &Workload<'a>, other: &Workload) -> Option<Place<'a>> {
    let pod = workload.pod;
    let terms = at!(pod.affinity?.pod_anti_affinity?.required_during_scheduling_ignored_during_execution?)?;
    let repels =
        |term: &At<PodAffinityTerm>| term.label_selector.as_ref().is_some_and(|it| Selector::from(it).matches(other));
    terms.items().find(repels).map(|term| at!(term.topology_key).place)
}
