use foldhash::HashSet;

use super::config_symptom;
use crate::diagnostic::Severity;
use crate::index::{Config, Key};
use crate::model::ConfigReference;
use crate::rules::prelude::*;
use crate::support::wording;

check!(startup / "missing-config-key", workload: check);

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    let (mut reported, mut read) = (HashSet::default(), Vec::new());
    for reference in workload.config_references().iter().filter(|reference| reference.is_required()) {
        if reference.keys().next().is_none() && !report.is_tracing() {
            continue;
        }
        let Lookup::Found(config) = unit.find_config(reference.kind, workload.object.namespace(), &reference.name)
        else {
            continue;
        };
        for key in reference.keys().filter(|key| !key.is_empty()) {
            match unit.find_key(&config, &key) {
                Key::Present => {}
                Key::Binary if !reference.is_variable() => {}
                _ if !reported.insert((reference.kind, reference.name.value, key.value)) => {}
                Key::Binary => report_binary(workload, reference, key, &config, report),
                Key::Absent => report_absent(workload, reference, key, &config, unit, report),
                Key::Unknown => report.unknown(
                    workload.object,
                    format_args!("only the cluster knows whether {reference} has key {}; pass it with --cluster", *key),
                ),
            }
        }
        if report.is_tracing() && !read.contains(&reference.to_string()) {
            read.push(reference.to_string());
        }
    }
    if !read.is_empty() {
        let keys = if reported.is_empty() { ", with every key present" } else { "" };
        report.fact(workload.object, format_args!("reads {}{keys}", wording::listed(read)));
    }
}

fn report_binary(
    workload: &Workload,
    reference: &ConfigReference,
    key: At<String>,
    config: &Config,
    report: &mut Report,
) {
    let message = format!("{workload} reads key {} of {reference} as a variable, but it is in binaryData", *key);
    let finding = report
        .error(key, message)
        .label("variables are read from `data` only")
        .symptom(config_symptom(reference))
        .help("move the key to `data`, or mount it as a file");
    if let Config::Written(object) = config {
        finding.related(object.place().key("binaryData").key(key.value), "only volumes see this");
    }
}

fn report_absent(
    workload: &Workload,
    reference: &ConfigReference,
    key: At<String>,
    config: &Config,
    unit: &Index,
    report: &mut Report,
) {
    let keys = unit.key_list(config).unwrap_or_default();
    let (meant, keys) = (keys.closest(&key), keys.names());
    let finding = report
        .error(key, format!("{workload} needs key {} of {reference}, which has no such key", *key))
        .label("no such key")
        .symptom(config_symptom(reference));
    if let Some(place) = config.keys_place() {
        let has = if keys.is_empty() { "no keys".into() } else { wording::listed(keys) };
        finding.related(place, format!("{reference} has {has}"));
    }
    if let Some(meant) = meant {
        let fix = Fix::replace(key.place.value_span(), key.value, meant).unsafe_to_assume();
        finding.help(format!("did you mean `{meant}`?")).fix(fix);
    }
    finding.help(format!("add the key to {reference}, or mark the reference `optional: true`"));
    // An object with no keys at all is usually there for a program or a person to fill in.
    if keys.is_empty() && !unit.is_complete {
        finding.at_most(Severity::Warning);
    }
}
