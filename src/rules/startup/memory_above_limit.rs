use k8s_openapi::api::core::v1::Container;

use crate::diagnostic::Severity;
use crate::index::Side;
use crate::model::{Command, Place};
use crate::rules::prelude::*;
use crate::schema::quantity::{Amount, MEBIBYTE};

check!(startup / "memory-above-limit", workload: check);

/// Smaller limits are slips of the unit, which have a rule of their own.
const SMALLEST_LIMIT: Amount = Amount::units(4 * MEBIBYTE);

/// How an option starts, what it sizes, and the bytes in a bare number.
const OPTIONS: [(&str, &str, i64); 8] = [
    ("-Xmx", "the Java heap", 1),
    ("-XX:MaxHeapSize", "the Java heap", 1),
    ("--max-old-space-size", "the Node.js heap", MEBIBYTE),
    ("--max_old_space_size", "the Node.js heap", MEBIBYTE),
    ("--maxmemory", "the cache", 1),
    ("--memory-limit", "the cache", MEBIBYTE),
    ("--innodb-buffer-pool-size", "the buffer pool", 1),
    ("shared_buffers", "the shared buffers", 8192),
];

struct Allowance<'a> {
    what: &'static str,
    bytes: Amount,
    place: Place<'a>,
}

fn check<'a>(workload: &Workload<'a>, unit: &Index<'a>, report: &mut Report) {
    for (_, container) in workload.containers() {
        let Some(allowance) = allowance(container, unit) else { continue };
        let pod = unit.effective_pod(workload);
        let own = pod.container(&container.name).and_then(|it| it.resources.limit("memory"));
        let Some(limit) = own.or(pod.pod_level.limit("memory")) else { continue };
        // Go's limit counts nearly all of the process; a heap is only a part of it.
        let is_above =
            |limit| allowance.bytes > limit || (allowance.bytes == limit && allowance.what.ends_with("heap"));
        let Some(amount) = limit.amount.filter(|&amount| amount >= SMALLEST_LIMIT && is_above(amount)) else {
            continue;
        };
        let (what, size, most) = (allowance.what, allowance.bytes.show("memory"), amount.show("memory"));
        let owner = format!("container {} of {workload}", container.name);
        // The allowance may stand in a ConfigMap, and the limit in a LimitRange.
        let own_place = [allowance.place, limit.place].into_iter().find(|it| it.object.id == workload.object.id);
        let place = own_place.unwrap_or(at!(container.name).place);
        let severity = if allowance.bytes > amount { Severity::Warning } else { Severity::Note };
        let finding = report
            .add(severity, place, format!("{owner} lets {what} grow to {size}, but its memory limit is {most}"))
            .symptom("the kernel kills the container when it uses what it was allowed: OOMKilled, exit code 137")
            .help("allow about three quarters of the limit, or raise the limit");
        for (other, label) in [(allowance.place, format!("allows {size}")), (limit.place, "the limit".into())] {
            if other.span() == place.span() {
                finding.label(label)
            } else {
                finding.related(other, label)
            };
        }
    }
    check_volumes(workload, unit, report);
}

/// The last one wins, and the command line is read after the variables.
fn allowance<'a>(container: At<'a, Container>, unit: &Index<'a>) -> Option<Allowance<'a>> {
    let mut found = None;
    for variable in unit.variables(container, "options", holds_options) {
        if variable.name == "GOMEMLIMIT" {
            let bytes = Amount::parse(variable.value.trim_end_matches('B'));
            found = bytes.map(|bytes| Allowance { what: "the Go runtime", bytes, place: variable.place }).or(found);
        } else {
            found = last_option([variable.place].into_iter()).or(found);
        }
    }
    Command::of(container).and_then(|command| last_option(command.words.iter().map(|word| word.place))).or(found)
}

fn holds_options(variable: &str) -> bool {
    let starts_with_word =
        |rest: &[u8]| ["OPT", "ARGS", "FLAGS", "JAVA", "JVM", "MEM"].iter().any(|it| rest.starts_with(it.as_bytes()));
    (0..variable.len()).any(|start| starts_with_word(&variable.as_bytes()[start..]))
}

fn last_option<'a>(texts: impl Iterator<Item = Place<'a>>) -> Option<Allowance<'a>> {
    let words = texts.flat_map(|place| {
        let words = place.text().unwrap_or_default().split([' ', '\n', '\t', '"', '\'', ';']);
        words.filter(|word| !word.is_empty()).map(move |word| (word, place))
    });
    let (mut words, mut found) = (words.peekable(), None);
    while let Some((word, place)) = words.next() {
        let Some((rest, what, unit)) = OPTIONS.iter().find_map(|it| Some((word.strip_prefix(it.0)?, it.1, it.2)))
        else {
            continue;
        };
        let value = if rest.is_empty() { words.peek().map_or("", |next| next.0) } else { rest.trim_start_matches('=') };
        found = size(value, unit).map(|bytes| Allowance { what, bytes, place }).or(found);
    }
    found
}

/// `512m`, `2G` or `100mb`, all in powers of two.
fn size(text: &str, bare_unit: i64) -> Option<Amount> {
    let (number, suffix) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let unit = match suffix.to_ascii_lowercase().trim_end_matches('b') {
        "" => bare_unit,
        "k" => 1 << 10,
        "m" => MEBIBYTE,
        "g" => 1 << 30,
        _ => return None,
    };
    Some(Amount::units(number.parse().ok()?).times(unit))
}

/// Files in a memory-backed volume count against the limit of the containers that write them.
fn check_volumes(workload: &Workload, unit: &Index, report: &mut Report) {
    let in_memory = workload.mounted_volumes().filter_map(|volume| Some((volume, at!(volume.empty_dir?)?)));
    for (volume, source) in in_memory.filter(|(_, source)| source.medium.as_deref() == Some("Memory")) {
        let Some(size) = at!(source.size_limit?) else { continue };
        let pod = unit.effective_pod(workload);
        let is_limited = pod.pod_level.limit("memory").is_some()
            || pod.containers.iter().all(|container| container.resources.limit("memory").is_some());
        let total = pod.total(Side::Limit, "memory");
        let is_above = Amount::of(&size).is_some_and(|size| size > total) && total >= SMALLEST_LIMIT;
        let Some(limit) = pod.largest(Side::Limit, "memory") else { continue };
        if is_limited && is_above && pod.unknown_amount().is_none() {
            let (name, most) = (&volume.name, total.show("memory"));
            report
                .warning(
                    size,
                    format!("volume {name} of {workload} may hold {} in memory, but the Pod has {most}", size.0),
                )
                .label("counts against the memory limit")
                .related(limit.place, "the limit")
                .symptom("the container is OOMKilled before the volume is full")
                .help("raise the memory limit by what the volume holds, or lower `sizeLimit`");
        }
    }
}
