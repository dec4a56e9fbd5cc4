//! Which volume a claim gets, and from which Nodes that can be reached.

use k8s_openapi::api::core::v1::{NodeSelector, PersistentVolume, PersistentVolumeClaim};
use k8s_openapi::api::storage::v1::StorageClass;
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

use super::filters::Reach;
use super::shelves::{Volume, Volumes, class_of, is_reserved_for, is_selected, of_class, reserved_for, volume_mode};
use crate::index::{Absence, Index, Lookup, NearMiss, Unknown};
use crate::model::{
    At, Claim, ClaimSource, Controller, Object, ObjectId, Origin, Place, Workload, at, has_placeholder,
};
use crate::schema::quantity::Amount;

const NO_PROVISIONER: &str = "kubernetes.io/no-provisioner";
/// The claims of further ordinals are taken to be new.
const MOST_ORDINALS_LOOKED_UP: i64 = 1000;

pub enum Binding<'a> {
    /// It needs one of these.
    Static(Volumes),
    Provisioned(At<'a, StorageClass>),
    /// It has a volume or will get one, but which is not known.
    Bound,
    Lacks(Lack<'a>, Absence<'a>),
    Unknown(Unknown<'a>),
}

#[derive(Clone, Copy)]
pub enum Lack<'a> {
    NamedVolume(At<'a, String>),
    /// The volume that it names does not suit it, because of this field of the claim.
    Suitability(Place<'a>),
    Class(At<'a, String>),
    DefaultClass,
    /// Nothing provisions its class, and no volume suits it.
    Volume(Option<Place<'a>>),
}

pub fn default_class<'a>(unit: &Index<'a>) -> Option<At<'a, StorageClass>> {
    struct DefaultClass(Option<ObjectId>);
    let is_default = |class: &At<'a, StorageClass>| {
        ["storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class"]
            .iter()
            .any(|key| class.object().annotation(key) == Some("true"))
    };
    // The newest wins, and one that is yet to be created is newer than any.
    let age = |class: &At<'a, StorageClass>| {
        let created = class.value.metadata.creation_timestamp.as_ref();
        (class.object().id.origin != Origin::Live, created)
    };
    let find = || DefaultClass(unit.all().filter(is_default).max_by_key(age).map(|class| class.object().id));
    unit.object(unit.memo(find).0?).typed()
}

pub fn bind<'a>(claim: &Claim<'a>, unit: &Index<'a>) -> Binding<'a> {
    let (object, spec) = (claim.object(), claim.spec);
    let live = (claim.source == ClaimSource::Object)
        .then(|| unit.live.find("", "PersistentVolumeClaim", object.namespace(), claim.name))
        .flatten()
        .and_then(Object::typed::<PersistentVolumeClaim>);
    if let Some(live) =
        live.filter(|it| it.status.as_ref().is_some_and(|status| status.phase.as_deref() == Some("Bound")))
    {
        let volume = live.spec.as_ref().and_then(|spec| unit.find(None, spec.volume_name.as_ref()?).found());
        return volume.map_or(Binding::Bound, |volume| Binding::Static(Volumes::new([volume])));
    }
    let default = || Some(default_class(unit)?.object().name.as_str()).or(unit.is_complete.then_some(""));
    let class = claim.class().map(|class| class.value.as_str()).or_else(default);
    if class.is_some_and(has_placeholder) {
        return Binding::Unknown(Unknown::Placeholder);
    }
    let Some(name) = at!(spec.volume_name?).filter(|name| !name.is_empty()) else {
        return bind_by_class(claim, class, unit);
    };
    match unit.find::<PersistentVolume>(None, &name) {
        Lookup::Found(volume) => match mismatch(claim, class, volume) {
            Some((field, near_miss)) => {
                Binding::Lacks(Lack::Suitability(field), Absence { is_certain: true, near_miss: Some(near_miss) })
            }
            None => Binding::Static(Volumes::new([volume])),
        },
        Lookup::Absent(absence) => Binding::Lacks(Lack::NamedVolume(name), absence),
        Lookup::Unknown(why) => Binding::Unknown(why),
    }
}

/// `class` is `None` when it is the default class and that is not known.
fn bind_by_class<'a>(claim: &Claim<'a>, class: Option<&str>, unit: &Index<'a>) -> Binding<'a> {
    let (reserved, class_name) = (reserved_for(claim, unit), class.unwrap_or_default());
    let takes_reserved = claim.source == ClaimSource::Object && !reserved.is_empty();
    let unreserved = || Volumes::unreserved(claim, class_name, unit);
    let suitable = match reserved[..] {
        [] => unreserved(),
        _ if takes_reserved => Volumes::new(reserved),
        _ => Volumes::new(unreserved().iter(unit).chain(reserved)),
    };
    if !suitable.are_at_hand(unit) {
        return Binding::Unknown(Unknown::Elsewhere);
    }

    let mut absent_class = None;
    match class.filter(|name| !name.is_empty() && !takes_reserved).map(|name| unit.find::<StorageClass>(None, name)) {
        Some(Lookup::Found(class)) if class.provisioner != NO_PROVISIONER => {
            return if suitable.ids().is_empty() { Binding::Provisioned(class) } else { Binding::Bound };
        }
        Some(Lookup::Unknown(why)) => return Binding::Unknown(why),
        Some(Lookup::Absent(absence)) => absent_class = claim.class().map(|name| (name, absence)),
        _ => {}
    }
    if class.is_none() && !takes_reserved {
        return Binding::Lacks(Lack::DefaultClass, Absence { is_certain: false, near_miss: None });
    }
    if !suitable.ids().is_empty() {
        return Binding::Static(suitable);
    }
    let mut at_hand = of_class(class_name, unit).filter(|volume| unit.is_at_hand(volume.object()));
    let nearest = at_hand.find_map(|volume| mismatch(claim, class, volume));
    let lack = match (absent_class, &nearest) {
        (Some((name, absence)), None) => return Binding::Lacks(Lack::Class(name), absence),
        (_, None) if claim.class().is_none() && class == Some("") => Lack::DefaultClass,
        _ => Lack::Volume(nearest.as_ref().map(|(field, _)| *field)),
    };
    match unit.not_found::<()>(None, || nearest.map(|(_, near_miss)| near_miss)) {
        Lookup::Absent(absence) => Binding::Lacks(lack, absence),
        Lookup::Unknown(why) => Binding::Unknown(why),
        Lookup::Found(()) => Binding::Bound,
    }
}

fn capacity(volume: Volume<'_>) -> Option<At<'_, Quantity>> {
    at!(volume.spec?.capacity?)?.entry("storage")
}

/// The claim's field that the volume does not suit, and the volume's side of it.
fn mismatch<'a>(claim: &Claim<'a>, class: Option<&str>, volume: Volume<'a>) -> Option<(Place<'a>, NearMiss<'a>)> {
    let (wanted, offered) = (claim.spec, at!(volume.spec?)?);
    let differs = |field: Place<'a>, place: Place<'a>, fact: String, help: &str| {
        Some((field, NearMiss { place, difference: format!("{volume} {fact}"), help: help.into() }))
    };
    if is_reserved_for(claim, volume) {
        return None;
    }
    if let Some(holder) = at!(offered.claim_ref?.name?) {
        let help = "use another volume, or remove the claimRef of this one";
        return differs(
            at!(wanted.volume_name).place,
            holder.place,
            format!("is reserved for claim {}", *holder),
            help,
        );
    }
    let own_class = class_of(volume).map_or("", |class| class.value);
    if let Some(class) = class.filter(|class| *class != own_class && !has_placeholder(own_class)) {
        let named = |class: &str| if class.is_empty() { "no class".into() } else { format!("class {class}") };
        let by_default = if claim.class().is_none() { " by default" } else { "" };
        let fact = format!("has {}, and the claim has {}{by_default}", named(own_class), named(class));
        let help = format!("set storageClassName: \"{own_class}\" on the claim");
        return differs(at!(wanted.storage_class_name).place, at!(offered.storage_class_name).place, fact, &help);
    }
    if let Some((size, held)) = claim.size().zip(capacity(volume))
        && Amount::of(&size).zip(Amount::of(&held)).is_some_and(|(size, held)| size > held)
    {
        let help = "ask for no more than the volume holds, or provide a larger one";
        return differs(size.place, held.place, format!("holds only {}", held.0), help);
    }
    let is_offered = |mode: &String| offered.access_modes.iter().flatten().any(|it| it == mode);
    if let Some(mode) = at!(wanted.access_modes).items().find(|mode| !is_offered(mode.value)) {
        let help = "ask only for access modes that the volume lists";
        return differs(mode.place, at!(offered.access_modes).place, format!("does not offer {}", *mode), help);
    }
    let [wanted_mode, mode] = [&wanted.volume_mode, &offered.volume_mode].map(volume_mode);
    if wanted_mode != mode {
        let (fact, help) = (format!("has volumeMode {mode}"), "give both the same volumeMode");
        return differs(at!(wanted.volume_mode).place, at!(offered.volume_mode).place, fact, help);
    }
    if wanted.volume_name.is_none() && !is_selected(claim, volume) {
        let (fact, help) =
            ("lacks the labels that the claim selects".into(), "label the volume, or change the selector");
        return differs(at!(wanted.selector).place, volume.object().name_place(), fact, help);
    }
    None
}

/// How many claims a workload has yet to make from a template.
pub fn claims_to_make(template: &Claim, workload: &Workload, unit: &Index) -> i64 {
    let pods = unit.pod_count(workload);
    let pods = pods.least.max(pods.most.min(1));
    let (Controller::StatefulSet(set), ClaimSource::StatefulSet) = (workload.controller, template.source) else {
        return pods;
    };
    if unit.all_in::<PersistentVolumeClaim>(set.object().namespace()).next().is_none() {
        return pods;
    }
    let first = i64::from(set.spec.ordinals.as_ref().and_then(|it| it.start).unwrap_or_default());
    let exists = |ordinal: &i64| {
        let name = format!("{}-{}-{ordinal}", template.name, set.object().name);
        [&unit.own, unit.live]
            .iter()
            .any(|it| it.find("", "PersistentVolumeClaim", set.object().namespace(), &name).is_some())
    };
    pods - (first..first + pods.min(MOST_ORDINALS_LOOKED_UP)).filter(exists).count() as i64
}

/// A volume that ties a Pod to some Nodes.
pub struct Restriction<'a> {
    pub reach: Reach<'a>,
    /// Each Pod needs a volume of its own.
    pub is_per_pod: bool,
    /// Where the Pod asks for it.
    pub asked: Place<'a>,
    /// Where the volume or its class names the Nodes.
    pub stated: Place<'a>,
    /// The Nodes of the one volume that it can have, when that is settled whatever else the cluster holds.
    pub only_volume: Option<At<'a, NodeSelector>>,
}

pub fn restrictions<'a>(workload: &Workload<'a>, unit: &Index<'a>) -> Vec<Restriction<'a>> {
    let shared = workload.claim_names().filter_map(|name| {
        let claim = unit.find::<PersistentVolumeClaim>(workload.object.namespace(), &name).found()?;
        Some((Claim::of(claim.object())?, name.place))
    });
    // A Pod whose claim exists follows that claim's volume instead.
    let is_new = |template: &Claim| claims_to_make(template, workload, unit) >= unit.pod_count(workload).least;
    let own = workload.claim_templates().filter(is_new).map(|template| (template, template.spec.place));
    let restriction = |(claim, asked): (Claim<'a>, Place<'a>)| match bind(&claim, unit) {
        Binding::Static(volumes) => {
            let selectors = volumes.reach(unit)?;
            let is_named = claim.spec.volume_name.is_some();
            let reach = Reach::Volumes(selectors.iter().map(|(nodes, count)| (nodes.value, *count)).collect());
            let (first, _) = *selectors.first()?;
            Some(Restriction {
                reach,
                is_per_pod: claim.source != ClaimSource::Object,
                asked,
                stated: first.place,
                only_volume: is_named.then_some(first),
            })
        }
        Binding::Provisioned(class) => {
            let allowed = at!(class.allowed_topologies?).filter(|terms| !terms.is_empty())?;
            Some(Restriction {
                reach: Reach::Topologies(allowed.value),
                is_per_pod: false,
                asked,
                stated: allowed.place,
                only_volume: None,
            })
        }
        _ => None,
    };
    shared.chain(own).filter_map(restriction).collect()
}
