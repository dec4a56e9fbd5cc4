//! Objects by a name that they give, such as that of their target. The same name may be in a thousand namespaces.

use super::groups::{Groups, Scope, merged};
use crate::model::{ObjectId, Origin};

pub struct Namesakes {
    ids: Vec<ObjectId>,
    table: Groups,
}

impl Namesakes {
    /// Each object with its name and namespace. The names of one object stand together.
    pub fn new<'n>(members: impl IntoIterator<Item = (&'n str, Option<&'n str>, ObjectId)>) -> Self {
        let (mut ids, mut keys) = (Vec::new(), Vec::new());
        for (name, namespace, id) in members {
            if ids.last() != Some(&id) {
                ids.push(id);
            }
            keys.extend(Scope::of(namespace).map(|scope| ((scope, name), ids.len() as u32 - 1)));
        }
        Self { ids, table: Groups::new(keys.into_iter()) }
    }

    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    /// Those that may be in `namespace`, in the order given.
    pub fn get(&self, name: &str, namespace: Option<&str>) -> impl Iterator<Item = ObjectId> + use<'_> {
        let positions = merged(Scope::seen_from(namespace).map(|scope| self.table.get((scope, name))));
        positions.map(|position| self.ids[position as usize])
    }

    /// Those of [`Self::get`] that have this origin, in a table whose objects were given in order.
    pub fn of_origin(
        &self,
        origin: Origin,
        name: &str,
        namespace: Option<&str>,
    ) -> impl Iterator<Item = ObjectId> + use<'_> {
        let lists = Scope::seen_from(namespace).map(|scope| {
            let all = self.table.get((scope, name));
            let rest = &all[all.partition_point(|&position| self.ids[position as usize].origin < origin)..];
            &rest[..rest.partition_point(|&position| self.ids[position as usize].origin == origin)]
        });
        merged(lists).map(|position| self.ids[position as usize])
    }
}
