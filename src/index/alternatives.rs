//! Objects that never meet in a cluster: the files of a folder of examples, and the overlays of one base.

use foldhash::{HashMap, HashSet};

use super::Index;
use crate::fleet::UnitKind;
use crate::model::{Object, Origin, Workload};

/// Two overlays are told to be variants by their first few workloads.
const WORKLOADS_COMPARED: usize = 8;

/// The units that define some object in two files, so that these are not all applied.
struct WithAlternatives(HashSet<u32>);

impl Index<'_> {
    /// Whether the object lies in a plain folder, whose files may or may not be applied together.
    pub fn is_loose(&self, object: &Object) -> bool {
        !self.is_complete && self.world.unit_of(object).is_some_and(|unit| unit.kind == UnitKind::Folder)
    }

    /// Whether the object lies in a plain folder whose files are alternatives.
    pub fn holds_alternatives(&self, object: &Object) -> bool {
        let find_units = || {
            let (mut files, mut units) = (HashMap::default(), HashSet::default());
            for object in self.objects.iter().filter(|object| !object.name.is_empty()) {
                let file = object.node.span().file;
                if *files.entry((object.unit, &object.kind, &object.namespace, &object.name)).or_insert(file) != file {
                    units.insert(object.unit);
                }
            }
            WithAlternatives(units)
        };
        object.id.origin == self.origin && self.is_loose(object) && self.memo(find_units).0.contains(&object.unit)
    }

    /// Whether two objects may never meet in a cluster, since they stand in different files of such a folder.
    pub fn may_be_alternatives(&self, one: &Object, other: &Object) -> bool {
        one.shares_unit_with(other) && one.node.span().file != other.node.span().file && self.holds_alternatives(one)
    }

    /// Whether the object belongs to another form of this very unit, as staging is of production. Under `--complete`
    /// that must not hide what this one lacks.
    pub(super) fn is_of_variant(&self, object: &Object) -> bool {
        let Origin::Written(position) = object.id.origin else { return false };
        let objects = self.world.clusters[position as usize].objects.iter();
        let mut workloads = objects.filter(|it| Workload::template_path(it).is_some()).take(WORKLOADS_COMPARED);
        self.is_complete && workloads.any(|workload| self.replaces(workload))
    }
}
