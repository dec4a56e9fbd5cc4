//! Which autoscaler scales which object.

use super::namesakes::Namesakes;
use super::{Index, Lookup, Store};
use crate::model::{Autoscaler, Object, Origin};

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

impl<'a> Index<'a> {
    pub fn scale_target(&self, autoscaler: &Autoscaler) -> Lookup<'a, &'a Object> {
        let Autoscaler { target_group, target_kind, target_name, .. } = autoscaler;
        self.find_object(target_group, target_kind, autoscaler.object.namespace(), target_name)
    }

    /// Those that will scale an object of this unit: its own, those of the folders beside it, and the cluster's.
    pub fn autoscalers_of(&self, target: &Object) -> Vec<Autoscaler<'a>> {
        self.autoscalers_naming(&target.group, &target.kind, target.namespace(), &target.name, target.id.origin)
    }

    /// Those with the same target, this one included, whether or not the target is at hand.
    pub fn autoscalers_sharing_target(&self, autoscaler: &Autoscaler) -> Vec<Autoscaler<'a>> {
        let Autoscaler { object, target_group, target_kind, target_name, .. } = autoscaler;
        let home = self.scale_target(autoscaler).found().map_or(self.origin, |target| target.id.origin);
        self.autoscalers_naming(target_group, target_kind, object.namespace(), target_name, home)
    }

    /// `home` is where the target is defined.
    fn autoscalers_naming(
        &self,
        group: &str,
        kind: &str,
        namespace: Option<&str>,
        name: &str,
        home: Origin,
    ) -> Vec<Autoscaler<'a>> {
        let has_own_target = |origin| self.elsewhere.named(group, kind, name).any(|it| it.id.origin == origin);
        let is_in_reach = |object: &&Object| match object.id.origin {
            Origin::Live => !self.replaces(object),
            origin if origin == self.origin || origin == home => true,
            origin => self.is_beside(object) && !has_own_target(origin),
        };
        let candidates = self.tables(ByTargetName::new).flat_map(|table| table.0.get(name, namespace));
        let candidates = candidates.map(|id| self.object(id));
        let candidates = candidates.filter(|object| object.may_be_in(namespace)).filter(is_in_reach);
        candidates.filter_map(Autoscaler::of).filter(|it| (it.target_group, it.target_kind) == (group, kind)).collect()
    }
}
