use k8s_openapi::api::core::v1::CSIVolumeSource;
use k8s_openapi::api::storage::v1::CSIDriver;

use super::FAILED_MOUNT;
use crate::index::SECRETS_STORE_GROUP;
use crate::rules::admission::REMOVED_VOLUMES;
use crate::rules::prelude::*;

check!(startup / "volume-driver", workload: check);

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    for volume in workload.mounted_volumes() {
        if let Some(source) = at!(volume.csi?) {
            check_driver(workload, source, unit, report);
            check_provider_class(workload, source, unit, report);
        }
        for (kind, place) in volume.place.entries() {
            let is_gone = |(name, since): &&(&str, u8)| *name == kind && *since <= unit.options.kube_version.minor;
            if let Some((_, since)) = REMOVED_VOLUMES.iter().find(is_gone) {
                report
                    .warning(place, format!("{workload} mounts a {kind} volume, which no kubelet does since 1.{since}"))
                    .span(place.key_span())
                    .label("no plugin for this type")
                    .symptom(FAILED_MOUNT)
                    .help(match kind {
                        "gitRepo" => "clone into an `emptyDir` from an init container",
                        _ => "use a claim that the storage system's CSI driver serves",
                    });
            }
        }
    }
}

/// A volume written into the Pod needs a CSIDriver object that allows it.
fn check_driver(workload: &Workload, source: At<CSIVolumeSource>, unit: &Index, report: &mut Report) {
    let name = at!(source.driver);
    match unit.find::<CSIDriver>(None, &name) {
        Lookup::Found(driver) => {
            let modes = at!(driver.spec.volume_lifecycle_modes);
            if !modes.iter().flatten().any(|mode| mode == "Ephemeral") {
                report
                    .error(name, format!("{workload} has an inline volume of {driver}, which serves only claims"))
                    .related(modes, "does not list Ephemeral")
                    .symptom(FAILED_MOUNT)
                    .help("use a PersistentVolumeClaim or an `ephemeral` volume");
            }
        }
        Lookup::Absent(absence) => {
            report
                .absent(name, absence, format!("{workload} needs CSIDriver {}, which these files do not create", *name))
                .label("no such driver")
                .symptom(FAILED_MOUNT)
                .help("install the driver; `kubectl get csidrivers` lists those that the cluster has");
        }
        Lookup::Unknown(why) => report.unknown(workload.object, format_args!("CSIDriver {}: {why}", *name)),
    }
}

fn check_provider_class(workload: &Workload, source: At<CSIVolumeSource>, unit: &Index, report: &mut Report) {
    let Some(name) = at!(source.volume_attributes).entry("secretProviderClass") else { return };
    let class = format_args!("SecretProviderClass {}", *name);
    match unit.find_object(SECRETS_STORE_GROUP, "SecretProviderClass", workload.object.namespace(), &name) {
        Lookup::Found(_) => {}
        Lookup::Absent(absence) => {
            report
                .absent(name, absence, format!("{workload} needs {class}, which these files do not create"))
                .label("no such class")
                .symptom(FAILED_MOUNT)
                .help(format!("add {class} to the Pod's namespace"));
        }
        Lookup::Unknown(why) => report.unknown(workload.object, format_args!("{class}: {why}")),
    }
}
