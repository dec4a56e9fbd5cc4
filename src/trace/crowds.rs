//! A thousand Services may each select the same thousand workloads. An overview follows only a few of those.

use foldhash::{HashMap, HashSet};

use crate::diagnostic::Stage;
use crate::index::Index;
use crate::model::{Object, ObjectId, Origin};
use crate::schema::selector::Selector;

/// A selector that matches more workloads is broad, and so many broad ones of a kind are followed in a namespace.
pub const MOST_FOLLOWED: usize = 32;

/// The default follows everything.
#[derive(Default)]
pub struct Crowds<'a> {
    pub is_bounded: bool,
    /// By cluster, namespace and kind.
    counts: HashMap<(Origin, Option<&'a str>, &'a str), usize>,
    followed: HashSet<(Origin, ObjectId)>,
    /// Where something was not followed. No namespace stands for any.
    namespaces: HashMap<(Origin, Stage), HashSet<Option<&'a str>>>,
}

impl<'a> Crowds<'a> {
    pub fn bounded() -> Self {
        Self { is_bounded: true, ..Self::default() }
    }

    pub fn follows(&mut self, object: &'a Object, selector: Selector, stage: Stage, unit: &Index) -> bool {
        let is_broad = || unit.own.matching(object.namespace(), selector).nth(MOST_FOLLOWED).is_some();
        if !self.is_bounded || !is_broad() {
            return true;
        }
        let count = self.counts.entry((unit.origin, object.namespace(), &object.kind)).or_default();
        *count += 1;
        if *count > MOST_FOLLOWED {
            self.pass_over(object, stage, unit);
            return false;
        }
        self.followed.insert((unit.origin, object.id));
        true
    }

    /// Each route to a Service counts for every workload behind it.
    pub fn follows_route(&mut self, service: &'a Object, earlier_routes: usize, unit: &Index) -> bool {
        let is_too_many = earlier_routes >= MOST_FOLLOWED && self.followed.contains(&(unit.origin, service.id));
        if is_too_many {
            self.pass_over(service, Stage::Traffic, unit);
        }
        !is_too_many
    }

    fn pass_over(&mut self, object: &'a Object, stage: Stage, unit: &Index) {
        self.namespaces.entry((unit.origin, stage)).or_default().insert(object.namespace());
    }

    /// Whether something that this workload may need at this stage was not followed.
    pub fn may_hide(&self, workload: &Object, stage: Stage) -> bool {
        let Some(namespaces) = self.namespaces.get(&(workload.id.origin, stage)) else { return false };
        workload.namespace().is_none() || namespaces.contains(&None) || namespaces.contains(&workload.namespace())
    }
}
