use foldhash::HashSet;

use crate::index::Config;
use crate::model::{ConfigReference, ConfigUse, Place};
use crate::predict::container::sub_path;
use crate::rules::prelude::*;
use crate::support::wording;

check!(startup / "stale-config", workload: check);

fn check<'a>(workload: &Workload<'a>, unit: &Index<'a>, report: &mut Report) {
    let Some(previous) = &unit.previous else { return };
    let before = |object: &Object| previous.find(&object.group, &object.kind, object.namespace(), &object.name);
    let Some(old) = before(workload.object).and_then(Workload::of) else { return };
    let keeps_its_pods = old.pod.value == workload.pod.value && metadata(&old) == metadata(workload);
    if !keeps_its_pods || workload.is_batch() || unit.pod_count(&old).most == 0 || unit.pod_count(workload).most == 0 {
        return;
    }
    let mut reported = HashSet::default();
    for reference in workload.config_references() {
        let Some(now) = unit.own.find("", reference.kind.name(), workload.object.namespace(), &reference.name) else {
            continue;
        };
        // A change to an immutable one is refused.
        let is_mutable = |old: &&Object| old.node.get("immutable").and_then(|it| it.as_bool()) != Some(true);
        let Some(then) = before(now).filter(is_mutable) else { continue };
        if reported.contains(&now.id) || is_reloaded(workload, &reference, now) {
            continue;
        }
        let (new, old) = (Config::Written(now), Config::Written(then));
        let mut keys = read_once(&reference, workload, [&new, &old], unit);
        let bytes = |config, key| unit.config_value(config, key).map(|(bytes, _)| bytes);
        keys.retain(|key| bytes(&new, key) != bytes(&old, key));
        let Some(first) = keys.first() else { continue };
        reported.insert(now.id);
        let changed: Place = unit.config_value(&new, first).map_or(now.name_place(), |(_, place)| place);
        let how = if reference.is_variable() { "as variables" } else { "through `subPath`" };
        report
            .warning(reference.name, format!("{reference} changes, but nothing restarts the Pods of {workload}"))
            .label(format!("read {how}, once, when the container starts"))
            .related(changed, format!("this change touches {}", wording::listed(&keys)))
            .symptom("running Pods keep the old value, and each takes the new one whenever it next restarts")
            .confirm(workload.object.kubectl("get pods --sort-by=.status.startTime"))
            .help(
                "change the Pod template too, as with a checksum annotation or a generated name, or restart the Pods",
            );
    }
}

fn metadata<'a>(workload: &Workload<'a>) -> impl PartialEq + use<'a> {
    workload.pod_metadata.map(|metadata| (&metadata.value.labels, &metadata.value.annotations))
}

/// The keys that a running container never reads again. A whole volume follows its source.
fn read_once<'a>(
    reference: &ConfigReference<'a>,
    workload: &Workload<'a>,
    [new, old]: [&Config<'a>; 2],
    unit: &Index,
) -> Vec<&'a str> {
    let is_running = |name: &String| workload.running_containers().any(|container| container.name == *name);
    let mut keys: Vec<&str> = match reference.used_as {
        ConfigUse::Variable { container, key } if is_running(&container.name) => {
            // A required key that is gone has a finding of its own.
            Some(key.value.as_str())
                .filter(|key| reference.is_optional || unit.config_value(new, key).is_some())
                .into_iter()
                .collect()
        }
        ConfigUse::AllVariables { container } if is_running(&container.name) => {
            [new, old].into_iter().filter_map(Config::keys).flatten().collect()
        }
        ConfigUse::Files { volume, items } => {
            let mounts = workload.running_containers().flat_map(|it| it.value.volume_mounts.iter().flatten());
            let paths = mounts.filter(|mount| mount.name == volume.name).filter_map(sub_path);
            let key_at = |path: &'a str| match items {
                Some(items) => items.value.iter().find(|item| item.path == path).map(|item| item.key.as_str()),
                None => Some(path),
            };
            paths.filter_map(key_at).filter(|key| unit.config_value(new, key).is_some()).collect()
        }
        _ => Vec::new(),
    };
    keys.sort_unstable();
    keys.dedup();
    keys
}

/// Whether the workload asks Reloader or Wave to restart it when `config` changes.
pub fn is_reloaded(workload: &Workload, reference: &ConfigReference, config: &Object) -> bool {
    let annotation =
        |key: &str| workload.object.annotation(key).or(workload.pod_annotation(key).map(|it| it.value.as_str()));
    let is_on = |key: &str| annotation(key) == Some("true");
    let for_kind = |verb| format!("{}.reloader.stakater.com/{verb}", reference.kind.name().to_lowercase());
    let is_listed = |names: &str| names.split(',').any(|name| name.trim() == config.name || name.contains('*'));
    is_on("reloader.stakater.com/auto")
        || is_on("wave.pusher.com/update-on-config-change")
        || is_on(&for_kind("auto"))
        || annotation(&for_kind("reload")).is_some_and(is_listed)
        || (is_on("reloader.stakater.com/search") && config.annotation("reloader.stakater.com/match") == Some("true"))
}
