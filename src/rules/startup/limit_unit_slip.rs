use std::fmt::Arguments;

use k8s_openapi::api::core::v1::ResourceRequirements;
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

use crate::diagnostic::Severity;
use crate::index::Provenance;
use crate::rules::Finding;
use crate::rules::prelude::*;
use crate::schema::quantity::Amount;
use crate::support::wording::counted;

check!(startup / "limit-unit-slip", workload: check);

/// No runtime can set up a container in less memory.
const UNUSABLE: Amount = Amount::units(1 << 20);
/// runc itself needs about this much, so only a tiny program under another runtime starts in less.
const DOUBTFUL: Amount = Amount::units(4 << 20);
/// An empty directory already takes one block.
const ONE_BLOCK: Amount = Amount::units(4096);

const KILLED: &str = "the runtime is killed as it sets up the container: FailedCreatePodSandBox or OOMKilled";

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    check_default(workload, unit, report);
    for (_, container) in workload.containers() {
        if let Some(resources) = at!(container.resources?) {
            check_limits(resources, format_args!("container {} of {workload}", container.name), report);
        }
    }
    let pod = workload.pod;
    if let Some(resources) = at!(pod.resources?) {
        check_limits(resources, format_args!("the Pod of {workload}"), report);
    }
    for volume in workload.mounted_volumes() {
        if let Some(limit) = at!(volume.empty_dir?.size_limit?).filter(|limit| is_below(Amount::of(limit), ONE_BLOCK)) {
            slip(Severity::Warning, limit, format_args!("volume {} of {workload} may hold", volume.name), report)
                .symptom("writes to the volume fail, or the kubelet evicts the Pod after the first one");
        }
    }
}

fn check_default(workload: &Workload, unit: &Index, report: &mut Report) {
    let pod = unit.effective_pod(workload);
    let mut limits = pod.containers.iter().filter_map(|it| Some((it.container, it.resources.limit("memory")?)));
    let found = limits.find(|(_, it)| it.provenance == Provenance::LimitRange && is_below(it.amount, DOUBTFUL));
    let Some((container, limit)) = found else { return };
    let (range, written) = (limit.place.object, limit.place.text().unwrap_or_default());
    let owner = format!("container {} of {workload}", container.name);
    report
        .warning(at!(container.name), format!("{range} gives {owner} a memory limit of only {written}"))
        .label("sets no memory limit")
        .related(limit.place, "too little for any program")
        .symptom(KILLED)
        .help(format!("correct the unit in {range}, as in `512Mi`"));
}

fn check_limits(resources: At<ResourceRequirements>, owner: Arguments, report: &mut Report) {
    let Some(limits) = at!(resources.limits?) else { return };
    if let Some(limit) = limits.entry("memory").filter(|limit| is_below(Amount::of(limit), DOUBTFUL)) {
        let severity = if is_below(Amount::of(&limit), UNUSABLE) { Severity::Error } else { Severity::Warning };
        slip(severity, limit, format_args!("{owner} has a memory limit of"), report).symptom(KILLED);
    }
    if let Some(limit) = limits.entry("ephemeral-storage").filter(|limit| is_below(Amount::of(limit), ONE_BLOCK)) {
        slip(Severity::Warning, limit, format_args!("{owner} has a disk limit of"), report)
            .symptom("the kubelet evicts the Pod as soon as it writes a log line");
    }
}

/// Zero means no limit.
fn is_below(limit: Option<Amount>, floor: Amount) -> bool {
    limit.is_some_and(|amount| Amount::ZERO < amount && amount < floor)
}

fn slip<'r>(severity: Severity, limit: At<Quantity>, subject: Arguments, report: &'r mut Report) -> &'r mut Finding {
    let written = limit.place.text().unwrap_or(&limit.value.0);
    let number = written.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let bytes = Amount::of(&limit).unwrap_or_default().whole();
    let label = match &written[number.len()..] {
        "m" => "`m` means thousandths of a byte",
        "" => "a bare number is bytes",
        _ => "too little for any program",
    };
    // Nobody means a handful of mebibytes.
    let is_small = number.parse::<f64>().is_ok_and(|number| number < 16.0);
    let meant = format!("{number}{}", if is_small { "Gi" } else { "Mi" });
    report
        .add(severity, limit, format!("{subject} {written}, which is {}", counted(bytes, "byte")))
        .label(label)
        .help(format!("did you mean `{meant}`?"))
        .fix(Fix::replace(limit.place.value_span(), written, meant).unsafe_to_assume())
}
