use crate::index::{Provenance, Resources, Setting};
use crate::predict::placement;
use crate::rules::prelude::*;
use crate::schema::quantity::{Amount, MEBIBYTE};

check!(scheduling / "request-unit-slip", workload: check);

/// Below this, a number of bytes was meant in another unit.
const FEW_BYTES: Amount = Amount::units(100_000);
/// Machines with more cores are rare enough that nobody asks for them without also asking for memory to match.
const MANY_CORES: i128 = 100;
const SEVERAL_CORES: i128 = 10;
/// For each core. Machines made for memory have a quarter of this.
const HUGE_MEMORY: Amount = Amount::units(128 << 30);

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    let pod = unit.effective_pod(workload);
    let of_containers = pod.containers.iter().map(|it| (&it.resources, Some(&it.container.value.name)));
    for (resources, container) in of_containers.chain([(&pod.pod_level, None)]) {
        let Some(Slip { setting, unit_meant, is_too_large }) = slip(resources) else { continue };
        // With Nodes at hand there is no need to guess what is too large.
        if is_too_large && placement::has_nodes(unit) {
            continue;
        }
        let (resource, written) = (setting.resource, setting.place.text().unwrap_or_default());
        let owner = container
            .map_or_else(|| format!("the Pod of {workload}"), |name| format!("container {name} of {workload}"));
        let (meaning, symptom) = match (resource, is_too_large) {
            ("cpu", _) => ("that many whole cores", "the Pod stays Pending with \"Insufficient cpu\""),
            (_, true) => ("far more than goes with its CPU", "the Pod stays Pending with \"Insufficient memory\""),
            _ => (
                if written.ends_with('m') { "thousandths of a byte" } else { "that many bytes" },
                "the scheduler reserves nothing for it, so Nodes are overfilled and the Pod is evicted first",
            ),
        };
        let meant = format!("{}{unit_meant}", written.trim_end_matches(char::is_alphabetic));
        report
            .warning(setting.place, format!("{owner} requests {written} {resource}, which is {meaning}"))
            .symptom(symptom)
            .help(format!("did you mean `{meant}`?"))
            .fix(Fix::replace(setting.place.value_span(), written, meant).unsafe_to_assume());
    }
}

struct Slip<'s, 'a> {
    setting: &'s Setting<'a>,
    unit_meant: &'static str,
    is_too_large: bool,
}

fn slip<'s, 'a>(resources: &'s Resources<'a>) -> Option<Slip<'s, 'a>> {
    let request = |name| resources.request(name).filter(|it| it.provenance != Provenance::LimitRange);
    let amount = |setting: Option<&Setting>| setting?.amount.filter(|amount| *amount > Amount::ZERO);
    let (cpu, memory) = (request("cpu"), request("memory"));
    let cores = amount(cpu).map(Amount::whole);
    let has_less_per_core =
        |mebibytes: i64, cores: i128| amount(memory).map(|it| it.whole() / cores < (mebibytes * MEBIBYTE).into());
    if let Some(cores) = cores
        && ((cores >= MANY_CORES && has_less_per_core(512, cores) != Some(false))
            || (cores >= SEVERAL_CORES
                && has_less_per_core(32, cores) == Some(true)
                && amount(memory) >= Some(FEW_BYTES)))
    {
        return Some(Slip { setting: cpu?, unit_meant: "m", is_too_large: true });
    }
    // A limit that small stops the container, which another rule reports.
    let has_tiny_limit = amount(resources.limit("memory")).is_some_and(|limit| limit < FEW_BYTES);
    let (setting, bytes) = (memory?, amount(memory)?);
    if bytes < FEW_BYTES && !has_tiny_limit {
        let is_small_number = setting.place.text().is_some_and(|text| text.parse::<f64>().is_ok_and(|it| it < 16.0));
        return Some(Slip { setting, unit_meant: if is_small_number { "Gi" } else { "Mi" }, is_too_large: false });
    }
    (bytes >= HUGE_MEMORY.times(cores.map_or(2, |cores| cores.min(MANY_CORES) as i64))).then_some(Slip {
        setting,
        unit_meant: "Mi",
        is_too_large: true,
    })
}
