//! How containers use the Pod's volumes.

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};

use super::container;
use super::vocabulary::*;
use super::volumes::FIRST_WITH_IMAGES;

const MOUNT: Form = Fields(&[
    required("name", Any),
    required("mountPath", Any),
    optional("subPath", RELATIVE_PATH),
    optional("subPathExpr", RELATIVE_PATH),
    nonempty("mountPropagation", OneOf(&["None", "HostToContainer", "Bidirectional"])),
    nonempty("recursiveReadOnly", OneOf(&["Disabled", "IfPossible", "Enabled"])),
    also(Check(|review, mount| {
        review.at_most_one(mount, &["subPath", "subPathExpr"]);
    })),
    also(Check(check_recursive_read_only)),
]);

const DEVICE: Form = Fields(&[required("name", Any), required("devicePath", PATH_WITHOUT_PARENT)]);

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Claim,
    /// The server drops the volume and its mounts.
    Dropped,
    Other,
}

pub fn check(review: &mut Review, spec: Place) {
    if !container::all(spec).any(|it| it.key("volumeMounts").exists() || it.key("volumeDevices").exists()) {
        return;
    }
    let (object, keeps_images) = (review.object, review.since(FIRST_WITH_IMAGES));
    let source_of = |volume: Place| match volume {
        _ if !keeps_images && volume.key("image").exists() => Source::Dropped,
        _ if volume.key("persistentVolumeClaim").exists() || volume.key("ephemeral").exists() => Source::Claim,
        _ => Source::Other,
    };
    let claim_templates = object.place().key("spec").key("volumeClaimTemplates").items();
    let claims = claim_templates.map(|claim| (claim.key("metadata").key("name"), Source::Claim));
    let declared = spec.key("volumes").items().map(|volume| (volume.key("name"), source_of(volume))).chain(claims);
    let sources: HashMap<&str, Source> = declared.clone().map(|(name, source)| (name.string(), source)).collect();
    let names = declared.map(|(name, _)| name);
    let unused = LazyCell::new(|| {
        let entries =
            container::all(spec).flat_map(|it| it.key("volumeMounts").items().chain(it.key("volumeDevices").items()));
        let used: HashSet<&str> = entries.map(|entry| entry.key("name").string()).collect();
        names.clone().find(|name| !used.contains(name.string()))
    });

    for container in container::all(spec) {
        let (all_mounts, devices) = (container.key("volumeMounts"), container.key("volumeDevices"));
        let mounts =
            all_mounts.items().filter(|mount| sources.get(mount.key("name").string()) != Some(&Source::Dropped));
        for mount in mounts.clone() {
            review.check(mount, &MOUNT);
            check_propagation(review, mount, container);
        }
        review.check(devices, &Each(&DEVICE));
        for name in mounts.clone().chain(devices.items()).map(|entry| entry.key("name")) {
            if !sources.contains_key(name.string()) {
                review.undeclared(name, "volume", names.clone(), *unused);
            }
        }
        let mount_paths = mounts.map(|mount| mount.key("mountPath"));
        review.unique(mount_paths.chain(devices.items().map(|device| device.key("devicePath"))));
        if devices.is_set() {
            check_devices(review, devices, all_mounts, &sources);
        }
    }
}

fn check_devices(review: &mut Review, devices: Place, mounts: Place, sources: &HashMap<&str, Source>) {
    review.unique_by(devices, "name");
    let mounted: HashMap<_, _> = mounts.items().map(|mount| (mount.key("name").string(), mount.key("name"))).collect();
    for name in devices.items().map(|device| device.key("name")) {
        if sources.get(name.string()) == Some(&Source::Other) {
            review
                .invalid(name, "names a volume that is no claim, so it cannot be a block device")
                .help("use a persistentVolumeClaim or ephemeral volume, or list it under volumeMounts");
        } else if let Some(&mount) = mounted.get(name.string()) {
            review
                .conflict(name, mount, "names a volume that the container also mounts")
                .help("use it as a device or as a mount");
        }
    }
}

fn check_propagation(review: &mut Review, mount: Place, container: Place) {
    let propagation = mount.key("mountPropagation");
    if propagation.string() == "Bidirectional" {
        let privileged = container.key("securityContext").key("privileged");
        if !privileged.is_true() {
            review
                .conflict(propagation, privileged, "is Bidirectional, which only a privileged container may use")
                .help("use HostToContainer, or set securityContext.privileged");
        }
    }
}

fn check_recursive_read_only(review: &mut Review, mount: Place) {
    let recursive = mount.key("recursiveReadOnly");
    if matches!(recursive.string(), "Enabled" | "IfPossible") {
        let (read_only, propagation) = (mount.key("readOnly"), mount.key("mountPropagation"));
        if !read_only.is_true() {
            review.conflict(recursive, read_only, "needs a read-only mount").help("set `readOnly: true`");
        } else if propagation.string_or("None") != "None" {
            review
                .conflict(recursive, propagation, "cannot be used with mount propagation")
                .help("remove one of the two");
        }
    }
}
