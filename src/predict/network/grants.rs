//! ReferenceGrants, by which a namespace lets the Gateway API objects of another one refer into it.

use ecow::EcoString;
use foldhash::HashMap;

use crate::index::{Index, Lookup, NearMiss, Store, Unknown};
use crate::model::gateway::{GROUP, GrantFrom, GrantTo, ReferenceGrant};
use crate::model::{At, Object, ObjectId, Origin, at, has_placeholder};
use crate::support::spelling;

/// How many grants of a namespace are searched for a near miss.
const MOST_COMPARED: usize = 32;

/// All grants at hand, by their namespace, the one that they trust, and the name that they open. Each may be empty.
struct Grants(HashMap<[EcoString; 3], Vec<ObjectId>>);

impl Grants {
    fn new(store: &Store) -> Self {
        let mut grants: HashMap<_, Vec<_>> = HashMap::default();
        for grant in store.of_kind(GROUP, "ReferenceGrant").filter_map(Object::typed::<ReferenceGrant>) {
            let or_any =
                |text: Option<&str>| EcoString::from(text.filter(|it| !has_placeholder(it)).unwrap_or_default());
            for (from, to) in grant.spec.from.iter().flat_map(|from| grant.spec.to.iter().map(move |to| (from, to))) {
                let key = [grant.object().namespace(), Some(&from.namespace), to.name.as_deref()].map(or_any);
                grants.entry(key).or_default().push(grant.object().id);
            }
        }
        Self(grants)
    }
}

/// A reference to an object of the core group in another namespace.
struct Request<'s> {
    referrer: &'s Object,
    source: &'s str,
    kind: &'s str,
    namespace: &'s str,
    name: &'s str,
}

impl Request<'_> {
    fn fits_from(&self, from: &GrantFrom) -> bool {
        self.referrer.is(&from.group, &from.kind) && (from.namespace == self.source || has_placeholder(&from.namespace))
    }

    fn fits_to(&self, to: &GrantTo) -> bool {
        let fits_name = |name: &str| name == self.name || name.is_empty() || has_placeholder(name);
        to.group.is_empty() && to.kind == self.kind && to.name.as_deref().is_none_or(fits_name)
    }

    fn fits(&self, grant: &ReferenceGrant) -> bool {
        grant.spec.from.iter().any(|from| self.fits_from(from)) && grant.spec.to.iter().any(|to| self.fits_to(to))
    }

    /// A grant in the right namespace. One for somebody else counts only when there can be no further grant.
    fn near_miss<'a>(&self, grant: At<'a, ReferenceGrant>, is_complete: bool) -> Option<NearMiss<'a>> {
        let Self { referrer, source, kind, name, .. } = self;
        let (from, to) = (at!(grant.spec.from), at!(grant.spec.to));
        let is_like = |written: &str, meant: &str| spelling::slips(written, meant).is_some();
        if !from.iter().any(|from| self.fits_from(from)) {
            let is_slip = to.iter().any(|to| self.fits_to(to)) && from.iter().any(|it| is_like(&it.namespace, source));
            (is_slip || is_complete).then(|| NearMiss {
                place: from.place,
                difference: format!("{grant} does not list the {}s of namespace {source}", referrer.kind),
                help: format!("add `{{group: {GROUP}, kind: {}, namespace: {source}}}` to `from`", referrer.kind),
            })
        } else {
            let is_slip = to.iter().any(|to| to.name.as_deref().is_none_or(|written| is_like(written, name)));
            (is_slip || is_complete).then(|| NearMiss {
                place: to.place,
                difference: format!("{grant} does not open {kind} {name}"),
                help: format!("add `{{group: \"\", kind: {kind}, name: {name}}}` to `to`"),
            })
        }
    }
}

/// The grant that lets `referrer` use an object of the core group; `None` when it may need none.
pub fn find_grant<'a>(
    unit: &Index<'a>,
    referrer: &Object,
    kind: &str,
    namespace: Option<&str>,
    name: &str,
) -> Option<Lookup<'a, &'a Object>> {
    let (source, namespace) = referrer.namespace().zip(namespace).filter(|(source, target)| source != target)?;
    if [source, namespace, name].into_iter().any(has_placeholder) {
        return Some(Lookup::Unknown(Unknown::Placeholder));
    }
    let request = Request { referrer, source, kind, namespace, name };
    let keys = [namespace, ""].into_iter().flat_map(|at| [source, ""].map(|from| [name, ""].map(|to| [at, from, to])));
    let ids = keys.flatten().map(|key| key.map(EcoString::from));
    let ids = ids.flat_map(|key| unit.tables(Grants::new).filter_map(move |grants| grants.0.get(&key))).flatten();
    let current = ids.map(|id| unit.object(*id)).filter(|it| it.id.origin == unit.origin || !unit.replaces(it));
    let is_at_hand = |grant: &Object| [unit.origin, Origin::Live].contains(&grant.id.origin) || unit.is_beside(grant);
    let mut is_elsewhere = false;
    for grant in current.filter(|it| it.typed::<ReferenceGrant>().is_some_and(|grant| request.fits(&grant))) {
        if is_at_hand(grant) {
            return Some(Lookup::Found(grant));
        }
        is_elsewhere = true;
    }
    if is_elsewhere {
        return Some(Lookup::Unknown(Unknown::Elsewhere));
    }
    let before =
        unit.previous.iter().flat_map(|previous| previous.in_namespace(GROUP, "ReferenceGrant", Some(namespace)));
    let mut before = before.take(MOST_COMPARED).filter_map(Object::typed::<ReferenceGrant>);
    if let Some(removed) = before.find(|grant| request.fits(grant) && !unit.replaces(grant.object())) {
        return Some(unit.not_found(Some(namespace), || Some(NearMiss::removed(removed.object()))));
    }
    let grants_in = |namespace| unit.all_in::<ReferenceGrant>(Some(namespace)).take(MOST_COMPARED);
    Some(unit.not_found(Some(namespace), || match grants_in(source).find(|grant| request.fits(grant)) {
        Some(misplaced) => Some(NearMiss {
            help: format!("move the grant to namespace {namespace}: only the owner of the {kind} can give it"),
            ..NearMiss::other_namespace(misplaced.object(), Some(namespace))
        }),
        None => grants_in(request.namespace).find_map(|grant| request.near_miss(grant, unit.is_complete)),
    }))
}
