//! Which Services select a workload.

use foldhash::HashMap;
use k8s_openapi::api::core::v1::Service;

use super::{FEW, Index};
use crate::model::{At, ObjectId, Workload, at};
use crate::schema::selector::Labels;

impl<'a> At<'a, Service> {
    /// `None` when Kubernetes picks no Pods for it: an empty selector is none, and an alias ignores its own.
    pub fn pod_selector(self) -> Option<At<'a, Labels>> {
        at!(self.spec?.selector?).filter(|labels| !labels.is_empty() && !self.is_of_type("ExternalName"))
    }

    pub fn is_of_type(self, name: &str) -> bool {
        self.spec.as_ref().is_some_and(|spec| spec.type_.as_deref() == Some(name))
    }

    pub fn is_headless(self) -> bool {
        self.spec.as_ref().is_some_and(|spec| spec.cluster_ip.as_deref() == Some("None"))
    }
}

impl<'a> Index<'a> {
    /// The Services of the unit and of the cluster that select the Pods of a workload. Of many that have the same
    /// selector and ports, the first two stand for all.
    pub fn services_of(&self, workload: &Workload) -> Vec<At<'a, Service>> {
        let mut ids = Vec::new();
        for group in self.groups_selecting::<Service>(workload, |service| Some(service.pod_selector()?.value.into())) {
            if group.len() <= FEW {
                ids.extend(self.current(group));
            } else {
                ids.extend(self.remember(format_args!("Services like {:?}", group[0]), || self.two_of_each(group)));
            }
        }
        ids.sort_unstable();
        ids.into_iter().filter_map(|id| self.object(id).typed()).collect()
    }

    fn two_of_each(&self, group: &[ObjectId]) -> Vec<ObjectId> {
        let (mut counts, mut kept) = (HashMap::<_, usize>::default(), Vec::new());
        for service in self.current(group).filter_map(|id| self.object(id).typed::<Service>()) {
            let ports = format!("{:?}", service.spec.as_ref().map(|spec| &spec.ports));
            let count = counts.entry((ports, service.is_headless())).or_default();
            *count += 1;
            kept.extend((*count <= 2).then_some(service.object().id));
        }
        kept
    }
}
