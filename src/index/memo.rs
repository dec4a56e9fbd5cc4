//! Values that several rules need, computed once and keyed by their type.

use std::any::{Any, TypeId};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

type Slot = Arc<OnceLock<Arc<dyn Any + Send + Sync>>>;

#[derive(Default)]
pub struct Memo {
    slots: Mutex<Vec<(TypeId, Slot)>>,
}

impl Memo {
    pub fn get<T: Any + Send + Sync>(&self, compute: impl FnOnce() -> T) -> Arc<T> {
        // The lock is released by now, so `compute` may ask for other values.
        let value = self.slot(TypeId::of::<T>()).get_or_init(|| Arc::new(compute())).clone();
        value.downcast().expect("a slot holds the type that is its key")
    }

    fn slot(&self, key: TypeId) -> Slot {
        let mut slots = self.slots.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, slot)) = slots.iter().find(|(known, _)| *known == key) {
            return slot.clone();
        }
        let slot = Slot::default();
        slots.push((key, slot.clone()));
        slot
    }
}
