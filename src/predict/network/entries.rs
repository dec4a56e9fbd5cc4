//! The routes and Ingresses that lead to a Service.

use foldhash::HashMap;
use k8s_openapi::api::core::v1::Service;

use super::{Backend, Share, backends};
use crate::index::Index;
use crate::model::gateway::{GROUP, ROUTE_KINDS};
use crate::model::{At, Object, ObjectId};

struct ReferrersByService(HashMap<ObjectId, Vec<(ObjectId, usize)>>);

/// The routes of every kind that will exist: the unit's and the cluster's.
pub fn all_routes<'a>(unit: &Index<'a>) -> impl Iterator<Item = &'a Object> {
    ROUTE_KINDS.into_iter().flat_map(|kind| unit.all_objects(GROUP, kind))
}

/// The references, in the unit and the cluster, that send requests to this Service.
pub fn backends_to<'a>(unit: &Index<'a>, service: At<'_, Service>) -> Vec<Backend<'a>> {
    let by_service = unit.memo(|| {
        let mut by_service: HashMap<_, Vec<_>> = HashMap::default();
        for referrer in all_routes(unit).chain(unit.all_objects("networking.k8s.io", "Ingress")) {
            for (position, backend) in backends(referrer).iter().enumerate().filter(|(_, it)| it.share != Share::None) {
                if let Some(service) = backend.service(unit).found() {
                    by_service.entry(service.object().id).or_default().push((referrer.id, position));
                }
            }
        }
        ReferrersByService(by_service)
    });
    let references = by_service.0.get(&service.object().id).map(Vec::as_slice).unwrap_or_default();
    let of_one_referrer = |references: &[(ObjectId, usize)]| {
        let all = backends(unit.object(references[0].0));
        references.iter().map(|(_, position)| all[*position]).collect::<Vec<_>>()
    };
    references.chunk_by(|one, next| one.0 == next.0).flat_map(of_one_referrer).collect()
}
