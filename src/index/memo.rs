//! Values that several rules need, computed once and keyed by their type.

use std::any::{Any, TypeId};
use std::sync::OnceLock;

/// A list that only grows, so that threads read it without a lock.
#[derive(Default)]
pub struct Memo(OnceLock<Box<Slot>>);

struct Slot {
    key: TypeId,
    value: OnceLock<Box<dyn Any + Send + Sync>>,
    rest: Memo,
}

impl Memo {
    /// `compute` may ask for other values.
    pub fn get<T: Any + Send + Sync>(&self, compute: impl FnOnce() -> T) -> &T {
        let value = self.slot(TypeId::of::<T>()).value.get_or_init(|| Box::new(compute()));
        value.downcast_ref().expect("a slot holds the type that is its key")
    }

    fn slot(&self, key: TypeId) -> &Slot {
        let slot = self.0.get_or_init(|| Box::new(Slot { key, value: OnceLock::new(), rest: Self::default() }));
        if slot.key == key { slot } else { slot.rest.slot(key) }
    }
}
