//! Whether a rolling update finds room for a new Pod while all old ones still run.

use super::capacity::Capacity;
use super::explain::shortage;
use super::filters::Filter;
use super::fit::Fit;
use super::peers::refers_to;
use super::pod::{host_ports, requests_of};
use super::scene::Scene;
use super::state::State;
use super::trial::Trial;
use super::verdict::Shortage;
use crate::model::Workload;
use crate::yaml::Node;

/// Drops the rules that tell old Pods from new ones, and so let them be neighbours.
pub fn across_revisions<'s>(mut fit: Fit<'s>, old: Option<&Workload>, scene: &Scene) -> Fit<'s> {
    let (pod, new) = (fit.pod, fit.pod.workload());
    let names_revision =
        |keys: &Option<Vec<String>>| keys.iter().flatten().any(|key| Workload::is_controller_label(key));
    fit.exclusions.retain(|exclusion| match exclusion.filter {
        Filter::AntiAffinity(position) if exclusion.is_own => {
            let term = pod.apart[position];
            !names_revision(&term.match_label_keys)
                && old.is_none_or(|old| refers_to(&term, new, old, scene.unit) != Some(false))
        }
        _ => true,
    });
    let keeps_labels = old.is_none_or(|old| old.pod_labels().map(|it| it.value) == new.pod_labels().map(|it| it.value));
    fit.spreads.retain(|spread| keeps_labels && !names_revision(&pod.spread[spread.position].match_label_keys));
    fit
}

/// For a workload whose rollout may not take a Pod away first. `fixed` holds none of the unit's replicas.
pub fn blockage(scene: &Scene, fixed: &State, trial: &mut Trial, index: usize) -> Option<Shortage> {
    let (unit, pod) = (scene.unit, &scene.pods[index]);
    let earlier = unit.earlier(pod.workload()).filter(|earlier| earlier.is_changed).map(|earlier| earlier.workload);
    if let Some(old) = earlier.filter(|old| asks_for_same_nodes(old, pod.workload())) {
        let old_requests = requests_of(&unit.effective_pod(&old), &scene.resources);
        let old_count = unit.pod_count(&old).least.min(pod.count);
        let smaller: Vec<_> = old_requests.iter().zip(&pod.requests).map(|(old, new)| *old.min(new)).collect();
        let capacity = |requests| {
            let fit = across_revisions(Fit::new(scene, fixed, index, requests).hopeful(scene), Some(&old), scene);
            Capacity::of(&fit, scene, fixed)
        };
        // The first new Pod runs beside all old ones, and the last old Pod beside all new ones.
        let moments = [(&old_requests, old_count, &pod.requests), (&pod.requests, pod.count, &old_requests)];
        let mixed = moments.into_iter().map(|(many, count, one)| (capacity(many), count, many, one));
        let mut proofs = mixed.filter(|(of_many, count, many, one)| most_beside(of_many, fixed, many, one) < *count);
        let proof = Some(capacity(&smaller)).filter(|it| it.pods <= pod.count).or_else(|| proofs.next().map(|it| it.0));
        if let Some(proof) = proof.filter(|_| old_count > 0) {
            return Some(shortage(scene, fixed, index, &proof.rooms, pod.count, true));
        }
    }
    let fit = || across_revisions(trial.fit(index), earlier.as_ref(), scene);
    let (probed, explained) = (fit(), fit());
    (trial.probe(probed, 1) == 0).then(|| {
        let rooms: Vec<_> =
            explained.eligibility.nodes.iter().map(|&node| (node, explained.next(&trial.state, node))).collect();
        shortage(scene, &trial.state, index, &rooms, pod.count, false)
    })
}

/// The most Pods that ask for `many` beside a single one that asks for `one`; negative if that one fits nowhere.
fn most_beside(of_many: &Capacity, state: &State, many: &[i64], one: &[i64]) -> i64 {
    let total = of_many.rooms.iter().fold(0i64, |sum, (_, room)| sum.saturating_add(room.pods));
    let losses = of_many.rooms.iter().filter_map(|(node, room)| {
        let mut still = room.pods;
        for ((&free, &many), &one) in state.free(*node).iter().zip(many).zip(one) {
            if one > 0 && free < one {
                return None;
            } else if many > 0 {
                still = still.min((free - one).max(0) / many);
            }
        }
        Some(room.pods - still)
    });
    losses.min().map_or(-1, |loss| total - loss)
}

/// Whether the cluster shows all of its Pods ready, with this very template. They stay, wherever they are.
pub fn runs_already(scene: &Scene, index: usize, pods: i64) -> bool {
    let new = scene.pods[index].workload();
    let live = scene.unit.live.find(&new.object.group, &new.object.kind, new.object.namespace(), &new.object.name);
    live.and_then(Workload::of).is_some_and(|live| {
        let status = |field| live.object.node.get_path(&["status", field]);
        let ready = status("readyReplicas").or(status("numberReady")).and_then(Node::as_int);
        (ready >= Some(pods) || status("phase").and_then(Node::text) == Some("Running"))
            && scene.unit.earlier(new).is_some_and(|earlier| !earlier.is_changed)
            && asks_for_the_same(scene, &live, index)
    })
}

pub fn asks_for_the_same(scene: &Scene, old: &Workload, index: usize) -> bool {
    let pod = &scene.pods[index];
    asks_for_same_nodes(old, pod.workload())
        && requests_of(&scene.unit.effective_pod(old), &scene.resources) == pod.requests
}

fn asks_for_same_nodes(old: &Workload, new: &Workload) -> bool {
    let ports = |workload| host_ports(workload).iter().map(|port| (port.number, port.protocol)).collect::<Vec<_>>();
    let (before, after) = (old.pod.value, new.pod.value);
    // The server adds nothing to these, so a dump compares as well as a file.
    before.node_selector == after.node_selector
        && before.affinity == after.affinity
        && before.tolerations == after.tolerations
        && before.topology_spread_constraints == after.topology_spread_constraints
        && before.runtime_class_name == after.runtime_class_name
        && old.claim_names().map(|it| it.value).eq(new.claim_names().map(|it| it.value))
        && ports(old) == ports(new)
}
