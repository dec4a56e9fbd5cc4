//! The Pods that a selector matches, and why there may be none.

use super::pod_near_miss::{self, Likeness};
use super::{Absence, Index, Lookup, NearMiss, Unknown, has_ended};
use crate::fleet::UnitKind;
use crate::model::{Object, Origin, Workload, has_placeholder};
use crate::schema::selector::{Labelled, Selector};
use crate::yaml::Node;

/// Words of the labels that a program puts on its own Pods after an election.
const ELECTED: [&str; 8] = ["master", "primary", "leader", "replica", "slave", "secondary", "active", "standby"];

impl<'a> Index<'a> {
    /// The workloads whose Pods match a selector that `subject` applies in `namespace`; never an empty list.
    /// `None` stands for every namespace.
    pub fn find_pods(
        &self,
        subject: &Object,
        namespace: Option<&str>,
        selector: Selector,
    ) -> Lookup<'a, Vec<Workload<'a>>> {
        self.look_for_pods(Some(subject), namespace, selector)
    }

    /// Like [`Self::find_pods`], for a selector of other people's Pods, about which its owner's name says nothing.
    /// It stops at the first match, since each of a thousand policies may allow all of a thousand workloads.
    pub fn find_peer(&self, namespace: Option<&str>, selector: Selector) -> Lookup<'a, Workload<'a>> {
        match self.own.matching(namespace, selector).next() {
            Some(peer) => Lookup::Found(peer),
            None => self.look_for_pods(None, namespace, selector).and_then(|peers| peers.first().copied()),
        }
    }

    fn look_for_pods(
        &self,
        subject: Option<&Object>,
        namespace: Option<&str>,
        selector: Selector,
    ) -> Lookup<'a, Vec<Workload<'a>>> {
        let selected = self.select_nearby(namespace, selector);
        if !selected.is_empty() {
            return Lookup::Found(selected);
        }
        let has_placeholders = selector.pairs().any(|(key, value)| has_placeholder(key) || has_placeholder(value));
        if has_placeholders || namespace.is_some_and(has_placeholder) {
            return Lookup::Unknown(Unknown::Placeholder);
        }
        if self.matching_elsewhere(namespace, selector).next().is_some() {
            return Lookup::Unknown(Unknown::Elsewhere);
        }
        if selector.pairs().any(|(key, _)| key.ends_with("gateway-name")) {
            return Lookup::Unknown(Unknown::Operator);
        }
        let external = &self.options.external;
        let names = || selector.pairs().map(|(_, value)| value).chain(subject.map(|subject| subject.name.as_str()));
        if names().any(|name| external.has_workload(namespace, name)) {
            return Lookup::Unknown(Unknown::External);
        }
        let nearest = pod_near_miss::nearest(self, subject, namespace, selector);
        let minor = self.options.kube_version.minor;
        if let Some(unknown) = nearest.as_ref().and_then(|it| may_match_later(&it.workload, selector, minor)) {
            return Lookup::Unknown(unknown);
        }
        let mut before = self.previous.iter().flat_map(|previous| previous.matching(namespace, selector));
        if let Some(removed) = before.find(|workload| nearest.is_none() && !self.replaces(workload.object)) {
            return self.not_found(namespace, || Some(NearMiss::removed(removed.object)));
        }
        let maker = self.operator_in(namespace).map(|_| Unknown::Operator);
        let maker = maker.or(external.has_any_workload(namespace).then_some(Unknown::External));
        let (own_gap, gap) = (self.gap_in(namespace), self.gap_elsewhere(namespace));
        // What an operator or another unit's chart makes does not explain away a slip. An unread part of this unit may.
        let is_in_doubt =
            |workload: &Workload| (gap.is_some() || maker.is_some()) && self.is_of_other_unit(workload.object);
        let is_slip = own_gap.is_none()
            && nearest.as_ref().is_some_and(|it| it.likeness == Likeness::Slip && !is_in_doubt(&it.workload));
        let doubt = own_gap.or(gap).map(|gap| Unknown::Gap(&gap.reason)).or(maker);
        let is_certain = self.is_complete && doubt.is_none();
        match doubt {
            Some(unknown) if !is_slip => Lookup::Unknown(unknown),
            _ => Lookup::Absent(Absence { is_certain, near_miss: nearest.map(|nearest| nearest.near_miss) }),
        }
    }

    /// Like [`Self::select`]; failing that, the only matching workload, if it lies in a folder beside this unit.
    pub fn select_nearby(&self, namespace: Option<&str>, selector: Selector) -> Vec<Workload<'a>> {
        let mut selected = self.select(namespace, selector);
        // The running Pods of a workload that is being applied are about to be replaced.
        selected.retain(|it| {
            it.object.id.origin != Origin::Live || !(has_ended(it.object) || self.accounts_for(it.object))
        });
        // Only a plain folder has others beside it, so no other unit need decode theirs.
        if !selected.is_empty() || self.units_in_turn.iter().all(|unit| unit.kind != UnitKind::Folder) {
            return selected;
        }
        let elsewhere = Vec::from_iter(self.matching_elsewhere(namespace, selector).take(2));
        if matches!(&elsewhere[..], [only] if self.is_beside(only.object)) { elsewhere } else { selected }
    }

    /// The matching workloads of other units, without their variants of this unit's own.
    pub fn matching_elsewhere(
        &self,
        namespace: Option<&str>,
        selector: Selector,
    ) -> impl Iterator<Item = Workload<'a>> {
        let all = self.others().map(|others| others.matching(namespace, selector));
        all.into_iter().flatten().filter(|workload| !self.replaces(workload.object))
    }
}

/// Whether all that the Pods lack are labels that are filled in before the apply, or added while they run.
fn may_match_later<'a>(workload: &Workload, selector: Selector, minor: u8) -> Option<Unknown<'a>> {
    let may_label_itself = workload.pod.service_account_name.is_some() || workload.object.kind == "StatefulSet";
    let is_added = |key: &str, value: &str| {
        let is_elected = ELECTED.iter().any(|word| value == *word || key.contains(word));
        is_set_by_rollout(workload, key, value)
            // From 1.35 a Pod gets these from its Node.
            || (minor >= 35 && matches!(key, "topology.kubernetes.io/zone" | "topology.kubernetes.io/region"))
            || key.contains("istio.io/")
            || key.contains("linkerd.io/")
            || (may_label_itself && is_elected)
    };
    let mut reason = None;
    for (key, value) in selector.pairs().filter(|(key, value)| !workload.has_label(key, value)) {
        reason = Some(match workload.label(key) {
            Some(written) if has_placeholder(written) => Unknown::Placeholder,
            None if is_added(key, value) => Unknown::RunTimeLabel,
            _ => return None,
        });
    }
    reason
}

/// An Argo Rollout labels the Pods of each side of a release, as in `canaryMetadata`.
fn is_set_by_rollout(workload: &Workload, key: &str, value: &str) -> bool {
    let strategies = workload.object.place().key("spec").key("strategy").entries();
    let mut settings = strategies.flat_map(|(_, strategy)| strategy.entries()).filter_map(|(_, it)| it.node());
    settings.any(|setting| setting.get_path(&["labels", key]).and_then(Node::text) == Some(value))
}
