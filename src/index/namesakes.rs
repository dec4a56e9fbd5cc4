//! Objects by a name that they give, such as that of their target. The same name may be in a thousand namespaces.

use super::groups::{Groups, Scope, merged};
use crate::model::ObjectId;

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

    /// Those that may be in `namespace`, in the order given.
    pub fn get(&self, name: &str, namespace: Option<&str>) -> impl Iterator<Item = ObjectId> + use<'_> {
        let positions = merged(Scope::seen_from(namespace).map(|scope| self.table.get((scope, name))));
        positions.map(|position| self.ids[position as usize])
    }
}
