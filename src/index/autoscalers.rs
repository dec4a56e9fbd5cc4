//! Which autoscaler scales which object.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::namesakes::Namesakes;
use super::{Index, Lookup, Store};
use crate::model::{Autoscaler, Object, ObjectId, Origin};

/// The autoscalers of a store, by the name of their target.
pub(super) struct ByTargetName(Namesakes);

impl ByTargetName {
    pub(super) fn new(store: &Store) -> Self {
        // An owned one is the HorizontalPodAutoscaler that KEDA or an operator made from something else.
        let is_made = |object: &Object| {
            object.id.origin == Origin::Live && object.node.get_path(&["metadata", "ownerReferences"]).is_some()
        };
        let autoscalers = store.objects().filter(|object| !is_made(object)).filter_map(Autoscaler::of);
        Self(Namesakes::new(
            autoscalers.map(|scaler| (scaler.target_name, scaler.object.namespace(), scaler.object.id)),
        ))
    }
}

/// The same, for those whose own cluster does not define their target.
struct WithoutTarget(Namesakes);

impl WithoutTarget {
    fn new(store: &Store) -> Self {
        let autoscalers = Vec::from_iter(store.objects().filter_map(Autoscaler::of));
        let names: HashSet<&str> = autoscalers.iter().map(|scaler| scaler.target_name).collect();
        let named = store.objects().filter(|object| names.contains(object.name.as_str()));
        let targets: HashSet<_> = named
            .map(|target| (target.id.origin, [&target.group, &target.kind, &target.name].map(|text| text.as_str())))
            .collect();
        let has_target = |scaler: &&Autoscaler| {
            targets.contains(&(scaler.object.id.origin, [scaler.target_group, scaler.target_kind, scaler.target_name]))
        };
        let loose = autoscalers.iter().filter(|scaler| !has_target(scaler));
        Self(Namesakes::new(loose.map(|scaler| (scaler.target_name, scaler.object.namespace(), scaler.object.id))))
    }
}

impl<'a> Index<'a> {
    pub fn scale_target(&self, autoscaler: &Autoscaler) -> Lookup<'a, &'a Object> {
        let Autoscaler { target_group, target_kind, target_name, .. } = autoscaler;
        self.find_object(target_group, target_kind, autoscaler.object.namespace(), target_name)
    }

    /// Those that will scale an object of this unit: its own, those of the folders beside it, and the cluster's.
    pub fn autoscalers_of(&self, target: &Object) -> impl Iterator<Item = Autoscaler<'a>> {
        self.autoscalers_naming(&target.group, &target.kind, target.namespace(), &target.name, target.id.origin)
    }

    /// Those with the same target, this one included, whether or not the target is at hand.
    pub fn autoscalers_sharing_target(&self, autoscaler: &Autoscaler) -> Vec<Autoscaler<'a>> {
        let Autoscaler { object, target_group, target_kind, target_name, .. } = autoscaler;
        let home = self.scale_target(autoscaler).found().map_or(self.origin, |target| target.id.origin);
        self.autoscalers_naming(target_group, target_kind, object.namespace(), target_name, home).collect()
    }

    /// `home` is where the target is defined.
    fn autoscalers_naming(
        &self,
        group: &str,
        kind: &str,
        namespace: Option<&str>,
        name: &str,
        home: Origin,
    ) -> impl Iterator<Item = Autoscaler<'a>> {
        let [elsewhere, live] = [self.elsewhere, self.live].map(|store| &store.memo(|| ByTargetName::new(store)).0);
        let mut others = BTreeSet::new();
        if home != self.origin {
            others.extend(elsewhere.of_origin(home, name, namespace));
        }
        if self.may_have_neighbours() {
            let loose = self.elsewhere.memo(|| WithoutTarget::new(self.elsewhere)).0.get(name, namespace);
            others.extend(loose.filter(|&id| id.origin != self.origin && self.is_beside(self.object(id))));
        }
        let later = others.split_off(&ObjectId { origin: self.origin, position: 0 });
        let is_deployed = self.applied.cluster.is_deployed;
        let own = if is_deployed { &self.own.memo(|| ByTargetName::new(&self.own)).0 } else { elsewhere };
        let (earlier, later) = if is_deployed { (BTreeSet::new(), &others | &later) } else { (others, later) };
        let existing = live.get(name, namespace).filter(|&id| !self.replaces(self.object(id)));
        let ids = earlier.into_iter().chain(own.of_origin(self.origin, name, namespace)).chain(later).chain(existing);
        let candidates = ids.map(|id| self.object(id)).filter(move |object| object.may_be_in(namespace));
        candidates.filter_map(Autoscaler::of).filter(move |it| (it.target_group, it.target_kind) == (group, kind))
    }
}
