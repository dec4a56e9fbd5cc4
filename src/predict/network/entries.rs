//! The routes and Ingresses that lead to a Service.

use foldhash::HashMap;
use k8s_openapi::api::core::v1::Service;

use super::backends::Slot;
use super::{Backend, Share};
use crate::index::Index;
use crate::model::gateway::{GROUP, ROUTE_KINDS};
use crate::model::{At, Object, ObjectId};

struct ReferrersByService(HashMap<ObjectId, Vec<(ObjectId, Slot)>>);

/// The routes of every kind that will exist: the unit's and the cluster's.
pub fn all_routes<'a>(unit: &Index<'a>) -> impl Iterator<Item = &'a Object> {
    ROUTE_KINDS.into_iter().flat_map(|kind| unit.all_objects(GROUP, kind))
}

/// The references, in the unit and the cluster, that send requests to this Service.
pub fn backends_to<'a>(unit: &Index<'a>, service: At<'_, Service>) -> Vec<Backend<'a>> {
    let by_service = unit.memo(|| {
        let mut by_service: HashMap<_, Vec<_>> = HashMap::default();
        for referrer in all_routes(unit).chain(unit.all_objects("networking.k8s.io", "Ingress")) {
            for slot in Slot::all(referrer) {
                let backend = slot.backend(referrer).filter(|backend| backend.share != Share::None);
                if let Some(service) = backend.and_then(|backend| backend.service(unit).found()) {
                    by_service.entry(service.object().id).or_default().push((referrer.id, slot));
                }
            }
        }
        ReferrersByService(by_service)
    });
    let references = by_service.0.get(&service.object().id).map(Vec::as_slice).unwrap_or_default();
    references.iter().filter_map(|&(referrer, slot)| slot.backend(unit.object(referrer))).collect()
}
