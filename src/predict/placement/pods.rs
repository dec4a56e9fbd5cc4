//! The Pods of a scene. One of the cluster is read only when it matters, so that a unit does not pay for the whole dump.

use std::cell::RefCell;
use std::ops;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::pod::{HostPort, Pod, Role};
use super::site::Site;
use crate::index::{Index, has_ended};
use crate::model::{Controller, Workload};

/// From this number on, a Pod is the object at a position of the cluster's store.
const EXISTING: usize = 1 << 31;

pub struct Pods<'u, 'a> {
    unit: &'u Index<'a>,
    site: Arc<Site>,
    resources: Vec<&'a str>,
    /// Those that are to be placed, then those whose placement cannot be judged.
    pub listed: Vec<Pod<'a>>,
    /// The Pods of the dump that the unit defines anew or has dropped.
    replaced: HashSet<u32>,
    read: boxcar::Vec<Pod<'a>>,
    places_in_read: RefCell<HashMap<usize, usize>>,
}

pub fn existing(position: u32) -> usize {
    EXISTING + position as usize
}

/// The position in the cluster's store of a Pod that is not listed.
pub fn position_of(pod: usize) -> Option<u32> {
    pod.checked_sub(EXISTING).map(|position| position as u32)
}

impl<'u, 'a> Pods<'u, 'a> {
    pub fn new(unit: &'u Index<'a>, site: Arc<Site>, resources: Vec<&'a str>) -> Self {
        let replaced = unit.accounted_for("Pod", None).filter_map(|pod| site.positions.get(&pod.id).copied()).collect();
        let (read, places_in_read) = Default::default();
        Self { unit, site, resources, listed: Vec::new(), replaced, read, places_in_read }
    }

    pub fn replaced(&self) -> impl Iterator<Item = u32> {
        self.replaced.iter().copied()
    }

    /// Whether a workload of the cluster counts, other than as one that is listed.
    pub fn has(&self, position: u32) -> bool {
        let Some(workload) = Workload::of(self.unit.live.get(position)) else { return false };
        match workload.controller {
            Controller::Pod => !self.replaced.contains(&position) && !has_ended(workload.object),
            // Controllers stand for their Pods only in a dump without any.
            _ => {
                self.site.listed_pods == self.replaced.len()
                    && self.site.unlisted_daemons.binary_search(&position).is_err()
                    && !self.unit.accounts_for(workload.object)
            }
        }
    }

    pub fn workload(&self, pod: usize) -> Workload<'a> {
        match position_of(pod) {
            Some(position) => Workload::of(self.unit.live.get(position)).expect("a Pod is a workload"),
            None => *self.listed[pod].workload(),
        }
    }
}

impl<'a> ops::Index<usize> for Pods<'_, 'a> {
    type Output = Pod<'a>;

    fn index(&self, pod: usize) -> &Pod<'a> {
        let Some(position) = position_of(pod) else { return &self.listed[pod] };
        let place = *self.places_in_read.borrow_mut().entry(pod).or_insert_with(|| {
            let role = self.site.node_of.get(&position).map_or(Role::Unplaced, |&node| Role::Running(node));
            let effective = self.unit.effective_pod(&self.workload(pod));
            self.read.push(Pod::new(effective, role, 1, &self.resources, self.unit))
        });
        &self.read[place]
    }
}

/// What a fit needs of [`Pods`], without its lifetimes.
pub trait HostPorts {
    fn of(&self, pod: usize) -> &[HostPort<'_>];
}

impl HostPorts for Pods<'_, '_> {
    fn of(&self, pod: usize) -> &[HostPort<'_>] {
        &self[pod].ports
    }
}
