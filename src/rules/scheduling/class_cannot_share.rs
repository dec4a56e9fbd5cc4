use crate::model::Claim;
use crate::predict::placement::disk_of;
use crate::rules::prelude::*;

check!(scheduling / "class-cannot-share", object: check);

fn check(object: &Object, unit: &Index, report: &mut Report) {
    if !matches!(object.kind.as_str(), "PersistentVolumeClaim" | "StatefulSet") {
        return;
    }
    for claim in Claim::all_of(object) {
        let spec = claim.spec;
        let Some(mode) = at!(spec.access_modes).items().find(|mode| mode.value == "ReadWriteMany") else { continue };
        let Some(disk) = disk_of(&claim, unit) else { continue };
        report
            .warning(mode, format!("{claim} asks for ReadWriteMany, which the disks of {} do not offer", disk.driver))
            .label("a file system for many Nodes")
            .related(disk.place, "a disk holds a file system of one Node")
            .symptom("the claim stays Pending with ProvisioningFailed, and so do its Pods")
            .help("ask for ReadWriteOnce, or use a class of a shared file system such as NFS");
    }
}
