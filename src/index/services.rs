//! Which Services select a workload.

use foldhash::HashMap;
use k8s_openapi::api::core::v1::Service;

use super::Index;
use crate::model::{At, ObjectId, Workload, at};
use crate::schema::selector::Labels;

struct ServicesByWorkload(HashMap<ObjectId, Vec<ObjectId>>);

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
    /// The Services of the unit and of the cluster that select the Pods of a workload.
    pub fn services_of(&self, workload: &Workload) -> Vec<At<'a, Service>> {
        let by_workload = self.memo(|| {
            let mut by_workload: HashMap<_, Vec<_>> = HashMap::default();
            for service in self.all::<Service>() {
                let Some(labels) = service.pod_selector() else { continue };
                for workload in self.select(service.object().namespace(), labels.value.into()) {
                    by_workload.entry(workload.object.id).or_default().push(service.object().id);
                }
            }
            ServicesByWorkload(by_workload)
        });
        let ids = by_workload.0.get(&workload.object.id).into_iter().flatten();
        ids.filter_map(|id| self.object(*id).typed()).collect()
    }
}
