//! The routes and Ingresses that lead to a Service.

use ecow::EcoString;
use foldhash::HashMap;
use k8s_openapi::api::core::v1::Service;

use super::backends::Slot;
use super::{Backend, Share};
use crate::index::{Index, Store};
use crate::model::gateway::{GROUP, ROUTE_KINDS};
use crate::model::{At, Object, ObjectId};

/// The position of the referrer's kind, with the routes first; the referrer; the backend's place in it.
type Reference = (usize, ObjectId, Slot);

/// The backends of a store's routes and Ingresses, by the name of their Service and the namespace that they look in.
#[derive(Default)]
struct Referrers(HashMap<EcoString, HashMap<Option<EcoString>, Vec<Reference>>>);

impl Referrers {
    fn of(store: &Store) -> Self {
        let mut referrers = Self::default();
        let kinds = ROUTE_KINDS.into_iter().map(|kind| (GROUP, kind)).chain([("networking.k8s.io", "Ingress")]);
        for (rank, (group, kind)) in kinds.enumerate() {
            for referrer in store.of_kind(group, kind) {
                for slot in Slot::all(referrer) {
                    let Some(backend) = slot.backend(referrer).filter(|backend| backend.share != Share::None) else {
                        continue;
                    };
                    let by_namespace = referrers.0.entry(backend.name.as_str().into()).or_default();
                    by_namespace.entry(backend.namespace.map(Into::into)).or_default().push((rank, referrer.id, slot));
                }
            }
        }
        referrers
    }
}

/// The routes of every kind that will exist: the unit's and the cluster's.
pub fn all_routes<'a>(unit: &Index<'a>) -> impl Iterator<Item = &'a Object> {
    ROUTE_KINDS.into_iter().flat_map(|kind| unit.all_objects(GROUP, kind))
}

/// The references, in the unit and the cluster, that send requests to this Service.
pub fn backends_to<'a>(unit: &Index<'a>, service: At<'_, Service>) -> Vec<Backend<'a>> {
    let (object, mut references) = (service.object(), Vec::<&Reference>::new());
    for store in [&unit.own, unit.live] {
        let Some(by_namespace) = store.memo(|| Referrers::of(store)).0.get(&object.name) else { continue };
        if object.namespace.is_some() {
            references.extend([&object.namespace, &None].into_iter().filter_map(|key| by_namespace.get(key)).flatten());
        } else {
            references.extend(by_namespace.values().flatten());
        }
    }
    references.sort_unstable();
    let backends = references.into_iter().filter_map(|&(_, referrer, slot)| slot.backend(unit.object(referrer)));
    let stays = |referrer: &Object| referrer.id.origin == unit.origin || !unit.replaces(referrer);
    let leads_here =
        |backend: &Backend| backend.service(unit).found().is_some_and(|found| found.object().id == object.id);
    backends.filter(|backend| stays(backend.referrer()) && leads_here(backend)).collect()
}
