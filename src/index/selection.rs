//! The workloads that a selector matches. When they are many, all who use that selector share what is found out
//! about them, since a thousand Services may each select the same thousand workloads.

use std::any::Any;
use std::fmt::Display;
use std::hash::Hash;
use std::sync::{Arc, PoisonError, RwLock};

use foldhash::HashMap;

use super::Index;
use super::answers::Answers;
use super::groups::{FEW, Groups};
use crate::model::{ObjectId, Workload};
use crate::schema::selector::Selector;

/// Broad selectors that all differ gain nothing from being kept, so their memory has a bound.
const MOST_KEPT: usize = 4_000_000;

/// A `question` is a text that names all that its answer depends on, besides these workloads.
pub struct Selection<'u, 'a> {
    unit: &'u Index<'a>,
    few: Vec<Workload<'a>>,
    many: Option<Arc<Many>>,
}

struct Many {
    ids: Vec<ObjectId>,
    answers: Answers,
}

#[derive(Default)]
struct Kept {
    by_selector: HashMap<String, Arc<Many>>,
    workloads: usize,
}

impl<'a> Index<'a> {
    /// As [`Self::select`] has them.
    pub fn selection(&self, namespace: Option<&str>, selector: Selector) -> Selection<'_, 'a> {
        self.kept_selection(format_args!("{namespace:?} {selector:?}"), || self.select(namespace, selector))
    }

    /// As [`Self::select_nearby`] has them.
    pub fn selection_nearby(&self, namespace: Option<&str>, selector: Selector) -> Selection<'_, 'a> {
        self.kept_selection(format_args!("near {namespace:?} {selector:?}"), || self.select_nearby(namespace, selector))
    }

    fn kept_selection(&self, key: impl Display, select: impl FnOnce() -> Vec<Workload<'a>>) -> Selection<'_, 'a> {
        let lock = self.memo(RwLock::<Kept>::default);
        let kept = lock.read().unwrap_or_else(PoisonError::into_inner);
        let known = if kept.workloads == 0 { None } else { kept.by_selector.get(&key.to_string()).cloned() };
        drop(kept);
        if known.is_some() {
            return Selection { unit: self, few: Vec::new(), many: known };
        }
        let selection = Selection::new(self, select());
        if let Some(many) = &selection.many {
            let mut kept = lock.write().unwrap_or_else(PoisonError::into_inner);
            if kept.workloads < MOST_KEPT {
                kept.workloads += many.ids.len();
                kept.by_selector.entry(key.to_string()).or_insert_with(|| many.clone());
            }
        }
        selection
    }
}

impl<'u, 'a> Selection<'u, 'a> {
    pub fn new(unit: &'u Index<'a>, workloads: Vec<Workload<'a>>) -> Self {
        if workloads.len() <= FEW {
            return Self { unit, few: workloads, many: None };
        }
        let ids = workloads.iter().map(|workload| workload.object.id).collect();
        Self { unit, few: Vec::new(), many: Some(Arc::new(Many { ids, answers: Answers::default() })) }
    }

    pub fn len(&self) -> usize {
        self.many.as_ref().map_or(self.few.len(), |many| many.ids.len())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn get(&self, position: usize) -> Option<Workload<'a>> {
        match &self.many {
            Some(many) => Workload::of(self.unit.object(*many.ids.get(position)?)),
            None => self.few.get(position).copied(),
        }
    }

    pub fn first(&self) -> Option<Workload<'a>> {
        self.get(0)
    }

    /// For a search that soon ends. One that may read them all belongs in [`Self::answer`].
    pub fn iter(&self) -> impl Iterator<Item = Workload<'a>> + Clone {
        (0..self.len()).filter_map(|position| self.get(position))
    }

    pub fn answer<T: Any + Send + Sync + Clone>(&self, question: impl Display, compute: impl FnOnce() -> T) -> T {
        match &self.many {
            Some(many) => many.answers.get(question, compute),
            None => compute(),
        }
    }

    pub fn find(&self, question: impl Display, is_wanted: impl Fn(&Workload<'a>) -> bool) -> Option<Workload<'a>> {
        self.get(self.answer(question, || self.iter().position(|workload| is_wanted(&workload)))?)
    }

    pub fn any(&self, question: impl Display, is_wanted: impl Fn(&Workload<'a>) -> bool) -> bool {
        self.find(question, is_wanted).is_some()
    }

    pub fn filter(&self, question: impl Display, is_wanted: impl Fn(&Workload<'a>) -> bool) -> Self {
        let wanted = || self.iter().filter(&is_wanted);
        let Some(many) = &self.many else { return Self::new(self.unit, wanted().collect()) };
        let narrow = || {
            let ids = wanted().map(|workload| workload.object.id).collect();
            Arc::new(Many { ids, answers: Answers::default() })
        };
        Self { unit: self.unit, few: Vec::new(), many: Some(many.answers.get(question, narrow)) }
    }

    /// The first workload that `has` the key, for a question that is asked with many keys.
    /// `keys_of` lists all keys that a workload may have.
    pub fn find_by<K: Hash, Keys: IntoIterator<Item = K>>(
        &self,
        question: impl Display,
        keys_of: impl Fn(&Workload<'a>) -> Keys,
        key: K,
        has: impl Fn(&Workload<'a>) -> bool,
    ) -> Option<Workload<'a>> {
        let Some(many) = &self.many else { return self.iter().find(has) };
        let table = many.answers.get(question, || {
            let keyed = |(workload, position)| keys_of(&workload).into_iter().map(move |key| (key, position));
            Arc::new(Groups::new(self.iter().zip(0..).flat_map(keyed)))
        });
        table.get(key).iter().filter_map(|&position| self.get(position as usize)).find(has)
    }

    pub fn contains(&self, workload: &Workload) -> bool {
        let id = workload.object.id;
        self.find_by("ids", |member| [member.object.id], id, |member| member.object.id == id).is_some()
    }
}
