//! An upper bound on how many of a Pod fit, found by counting. No order of placement can exceed it.

use super::filters::Filter;
use super::fit::{Fit, Room};
use super::pod::Role;
use super::scene::{Domains, Scene};
use super::spread::Spread;
use super::state::State;

pub struct Capacity {
    pub pods: i64,
    /// For each eligible Node, with the filter that finally stops it.
    pub rooms: Vec<(usize, Room)>,
}

fn total(counts: impl IntoIterator<Item = i64>) -> i64 {
    counts.into_iter().fold(0, i64::saturating_add)
}

impl Capacity {
    pub fn of(fit: &Fit, scene: &Scene, state: &State) -> Self {
        let mut rooms: Vec<_> = fit.eligibility.nodes.iter().map(|&node| (node, fit.room(state, node))).collect();
        // The room in each domain, and on the Nodes that are in none.
        let by_domain = |domains: &Domains| {
            let (mut sums, mut outside) = (vec![0i64; domains.count], 0i64);
            for (node, room) in &rooms {
                let sum = domains.of_node[*node].map_or(&mut outside, |domain| &mut sums[domain as usize]);
                *sum = sum.saturating_add(room.pods);
            }
            (sums, outside)
        };
        let apart = fit.exclusions.iter().filter(|it| it.is_own).map(|exclusion| {
            let (sums, outside) = by_domain(exclusion.domains);
            (total(sums.into_iter().map(|sum| sum.min(1))).saturating_add(outside), exclusion.filter)
        });
        let together = fit.attractions.iter().enumerate().filter(|_| fit.is_first).map(|(position, attraction)| {
            (by_domain(attraction.domains).0.into_iter().max().unwrap_or_default(), Filter::Affinity(position))
        });
        let spread = fit.spreads.iter().filter(|spread| is_alone_in(spread, fit, scene));
        let spread = spread.map(|it| (within_skew(it, &by_domain(it.domains).0), Filter::Spread(it.position)));

        let volumes = scene.requests[fit.index].most_by_volumes;
        let volumes = volumes.map(|(most, filter)| ((most - state.count(fit.index)).max(0), filter));

        let mut pods = total(rooms.iter().map(|(_, room)| room.pods));
        if let Some((shared, filter)) =
            apart.chain(together).chain(spread).chain(volumes).min().filter(|(shared, _)| *shared < pods)
        {
            pods = shared;
            rooms.iter_mut().filter(|(_, room)| room.pods > 0).for_each(|(_, room)| room.filter = filter);
        }
        Self { pods, rooms }
    }
}

/// Whether only the Pod's own change the counts. Others could lift the floor.
fn is_alone_in(spread: &Spread, fit: &Fit, scene: &Scene) -> bool {
    let stays = |peer: usize| {
        matches!(scene.pods[peer].role, Role::Running(_)) && scene.pods[peer].priority >= fit.pod.evicts_below
    };
    let peers = &scene.requests[fit.index].peers.spread[spread.position];
    spread.is_own && peers.iter().all(|&peer| peer == fit.index || stays(peer))
}

/// No domain gets more than the skew above the highest that the emptiest one can reach.
fn within_skew(spread: &Spread, rooms: &[i64]) -> i64 {
    let reach = |domain: &u32| spread.counts[*domain as usize].saturating_add(rooms[*domain as usize]);
    let floor = spread.floor_domains.as_ref().map_or(0, |domains| domains.iter().map(reach).min().unwrap_or(i64::MAX));
    let ceiling = floor.saturating_add(spread.max_skew);
    total(rooms.iter().zip(&spread.counts).map(|(&room, count)| room.min((ceiling - count).max(0))))
}
