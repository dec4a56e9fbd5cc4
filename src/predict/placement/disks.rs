//! Whether a claim gets a disk with a file system of its own.

use ecow::EcoString;
use foldhash::HashSet;
use k8s_openapi::api::storage::v1::StorageClass;

use super::storage::default_class;
use crate::index::{Index, Store};
use crate::model::well_known::{is_block_driver, usual_block_driver};
use crate::model::{Claim, Place, at};

pub struct Disk<'a> {
    pub driver: &'a str,
    /// The class's `provisioner`, or the claim's name for a class that is not at hand.
    pub place: Place<'a>,
    /// The class says that it makes XFS.
    pub is_xfs: bool,
}

struct ClassesWithVolumes(HashSet<EcoString>);

/// `None` also when it may bind to a volume that somebody made by hand.
pub fn disk_of<'a, 'u: 'a>(claim: &Claim<'a>, unit: &Index<'u>) -> Option<Disk<'a>> {
    if claim.spec.volume_name.is_some() || claim.spec.volume_mode.as_deref() == Some("Block") {
        return None;
    }
    let class = match claim.class() {
        Some(name) => unit.find::<StorageClass>(None, &name).found(),
        None => default_class(unit),
    };
    let name = class.map(|class| class.object().name.as_str()).or(claim.class().map(|name| name.value.as_str()))?;
    let with_volumes = |store: &Store| {
        let unbound = store.of_kind("", "PersistentVolume").filter(|volume| volume.node.get("status").is_none());
        let names = unbound.filter_map(|volume| volume.node.get("spec")?.get_str("storageClassName"));
        ClassesWithVolumes(names.map(EcoString::from).collect())
    };
    if unit.tables(with_volumes).any(|classes| classes.0.contains(name)) {
        return None;
    }
    let Some(class) = class else {
        return Some(Disk { driver: usual_block_driver(name)?, place: claim.class()?.place, is_xfs: false });
    };
    let (driver, is_xfs) = (at!(class.provisioner), class.parameters.iter().flatten().any(|(_, value)| value == "xfs"));
    is_block_driver(&driver).then_some(Disk { driver: driver.value, place: driver.place, is_xfs })
}
