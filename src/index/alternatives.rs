//! Plain folders whose files are alternatives, as in a folder of examples.

use foldhash::HashMap;

use super::Index;
use crate::discover::UnitKind;
use crate::model::Object;

struct HoldsAlternatives(bool);

impl Index<'_> {
    /// Whether the unit is a plain folder that defines some object in two files, so that they are not all applied.
    pub fn holds_alternatives(&self) -> bool {
        let defines_one_twice = || {
            let mut files = HashMap::default();
            self.objects.iter().filter(|object| !object.name.is_empty()).any(|object| {
                let file = object.node.span().file;
                *files.entry((&object.kind, &object.namespace, &object.name)).or_insert(file) != file
            })
        };
        self.unit.kind == UnitKind::Folder
            && !self.options.complete
            && self.memo(|| HoldsAlternatives(defines_one_twice())).0
    }

    /// Whether two objects may never meet in a cluster, since they stand in different files of such a folder.
    pub fn may_be_alternatives(&self, one: &Object, other: &Object) -> bool {
        one.id.origin == other.id.origin && one.node.span().file != other.node.span().file && self.holds_alternatives()
    }
}
