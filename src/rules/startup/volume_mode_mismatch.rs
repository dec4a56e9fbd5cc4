use k8s_openapi::api::core::v1::{PersistentVolumeClaimSpec, Volume};

use super::FAILED_MOUNT;
use crate::model::{Claim, Controller};
use crate::rules::prelude::*;

check!(startup / "volume-mode-mismatch", workload: check);

fn check<'a>(workload: &Workload<'a>, unit: &Index<'a>, report: &mut Report) {
    let is_claim = |volume: &Volume| volume.persistent_volume_claim.is_some() || volume.ephemeral.is_some();
    if !workload.pod.volumes.iter().flatten().any(is_claim)
        && !matches!(workload.controller, Controller::StatefulSet(_))
    {
        return;
    }
    for (_, container) in workload.containers() {
        let mounts =
            at!(container.volume_mounts?).into_iter().flat_map(|it| it.items()).map(|it| (at!(it.name), false));
        let devices =
            at!(container.volume_devices?).into_iter().flat_map(|it| it.items()).map(|it| (at!(it.name), true));
        for (name, wants_device) in mounts.chain(devices) {
            let Some(claim) = claim_of(workload, &name, unit) else { continue };
            let (used_as, holds, help) = match (claim.volume_mode.as_deref().unwrap_or("Filesystem"), wants_device) {
                ("Block", false) => ("a file system", "a raw device", "list it under `volumeDevices`"),
                ("Filesystem", true) => ("a raw device", "a file system", "list it under `volumeMounts`"),
                _ => continue,
            };
            report
                .error(name, format!("{workload} uses volume {} as {used_as}, but its claim is for {holds}", *name))
                .related(at!(claim.volume_mode), format!("{holds}, by `volumeMode`"))
                .symptom(FAILED_MOUNT)
                .help(format!("{help}, or change the claim's `volumeMode`"));
        }
    }
}

fn claim_of<'a>(workload: &Workload<'a>, name: &str, unit: &Index<'a>) -> Option<At<'a, PersistentVolumeClaimSpec>> {
    let named = || {
        let volume = workload.pod.volumes.as_ref()?.iter().find(|volume| volume.name == name)?;
        let name = &volume.persistent_volume_claim.as_ref()?.claim_name;
        Claim::of(unit.find_object("", "PersistentVolumeClaim", workload.object.namespace(), name).found()?)
    };
    workload.claim_templates().find(|claim| claim.name == name).or_else(named).map(|claim| claim.spec)
}
