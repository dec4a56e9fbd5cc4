//! Lookups of Secrets and ConfigMaps, which also know the ones that a controller will create.

use ecow::EcoString;
use foldhash::HashMap;

use super::secret_makers::{Made, is_operator_object, made_by};
use super::{Absence, Index, Lookup, Namesakes, NearMiss, Store, Unknown};
use crate::model::{ConfigKind, Object, ObjectId, Origin, Place, has_placeholder};
use crate::support::spelling;

/// ConfigMaps that the control plane or a mesh puts into every namespace, with their keys where those are fixed.
const IN_EVERY_NAMESPACE: [(&str, Option<&str>); 4] = [
    ("kube-root-ca.crt", Some("ca.crt")),
    ("openshift-service-ca.crt", Some("service-ca.crt")),
    ("istio-ca-root-cert", None),
    ("istio-ca-crl", None),
];

/// The starts of annotations and labels that ask a controller to write keys into the object that carries them.
const FILLED_IN_BY: [&str; 7] = [
    "replicator.v1.mittwald.de/replicate-from",
    "secret-generator.v1.mittwald.de/",
    "reflector.v1.k8s.emberstack.com/reflects",
    "service.beta.openshift.io/inject-cabundle",
    "config.openshift.io/inject-trusted-cabundle",
    "kubernetes.io/service-account.name",
    "avp.kubernetes.io/",
];

/// Made names are compared one by one with a name that is absent, so only so many are tried.
const MOST_MADE_NAMES_COMPARED: usize = 200;

/// A Secret or ConfigMap that will exist.
#[derive(Clone, Debug)]
pub enum Config<'a> {
    Written(&'a Object),
    /// A controller creates it from another object.
    Made(Made<'a>),
    /// It is in every namespace. This is its only key, if that is known.
    BuiltIn(Option<&'static str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Present,
    /// In a ConfigMap's `binaryData`, which volumes read and variables do not.
    Binary,
    Absent,
    Unknown,
}

impl<'a> Config<'a> {
    /// Where its name is written, in the object itself or in the one that makes it.
    pub fn place(&self) -> Option<Place<'a>> {
        match self {
            Self::Written(object) => Some(object.name_place()),
            Self::Made(made) => Some(made.place),
            Self::BuiltIn(_) => None,
        }
    }

    /// Where its keys are listed.
    pub fn keys_place(&self) -> Option<Place<'a>> {
        match self {
            Self::Written(object) => key_maps(object).find(|map| map.exists()).or_else(|| self.place()),
            _ => self.place(),
        }
    }

    /// `None` when they are not known.
    pub fn keys(&self) -> Option<Vec<&'a str>> {
        match self {
            Self::Written(object) if is_open(object) => None,
            Self::Written(object) => Some(key_maps(object).flat_map(Place::entries).map(|(key, _)| key).collect()),
            Self::Made(made) => made.keys.clone(),
            Self::BuiltIn(key) => key.map(|key| vec![key]),
        }
    }

    /// `None` when it is not known.
    pub fn secret_type(&self) -> Option<&'a str> {
        match self {
            Self::Written(object) => object.place().key("type").text().filter(|it| !it.is_empty()).or(Some("Opaque")),
            Self::Made(made) => made.secret_type,
            Self::BuiltIn(_) => None,
        }
    }

    pub(super) fn key(&self, key: &str) -> Key {
        if let Self::Written(object) = self {
            // A key with a null value may be dropped or kept as empty, depending on how it is applied.
            let has = |field| object.node.get(field).is_some_and(|map| map.entry(key).is_some());
            if has("data") || has("stringData") {
                return Key::Present;
            } else if has("binaryData") {
                return Key::Binary;
            }
        }
        match self.keys() {
            Some(keys) if keys.contains(&key) => Key::Present,
            Some(keys) if !keys.iter().copied().any(has_placeholder) && !has_placeholder(key) => Key::Absent,
            _ => Key::Unknown,
        }
    }
}

fn key_maps(object: &Object) -> impl Iterator<Item = Place<'_>> {
    ["data", "stringData", "binaryData"].into_iter().map(|field| object.place().key(field))
}

/// Whether it will have keys that its file does not show.
fn is_open(object: &Object) -> bool {
    let metadata = object.place().key("metadata");
    let mut marks = metadata.key("annotations").entries().chain(metadata.key("labels").entries());
    marks.any(|(key, _)| FILLED_IN_BY.iter().any(|start| key.starts_with(start)))
        || key_maps(object).any(|map| map.node().is_some_and(|node| !node.is_map()))
}

struct Makers {
    by_made_name: Namesakes,
    by_own_name: Namesakes,
    operator_objects: Namesakes,
    by_origin: HashMap<Origin, Vec<(EcoString, ObjectId)>>,
}

impl Makers {
    fn of(store: &Store) -> Self {
        let (mut made_names, mut own_names, mut operator_objects) = (Vec::new(), Vec::new(), Vec::new());
        let mut by_origin: HashMap<_, Vec<_>> = HashMap::default();
        for object in store.objects() {
            for made in made_by(object) {
                let namespace = object.namespace().filter(|_| !made.is_anywhere);
                made_names.push((made.name, namespace, object.id));
                own_names.push((object.name.as_str(), namespace, object.id));
                by_origin.entry(object.id.origin).or_default().push((made.name.into(), object.id));
            }
            if is_operator_object(object) {
                operator_objects.push((object.name.as_str(), object.namespace(), object.id));
            }
        }
        let [by_made_name, by_own_name, operator_objects] =
            [made_names, own_names, operator_objects].map(Namesakes::new);
        Self { by_made_name, by_own_name, operator_objects, by_origin }
    }
}

impl<'a> Index<'a> {
    pub fn find_secret(&self, namespace: Option<&str>, name: &str) -> Lookup<'a, Config<'a>> {
        self.find_config(ConfigKind::Secret, namespace, name)
    }

    pub fn find_config(&self, kind: ConfigKind, namespace: Option<&str>, name: &str) -> Lookup<'a, Config<'a>> {
        let written = self.find_object("", kind.name(), namespace, name).and_then(|it| Some(Config::Written(it)));
        if matches!(written, Lookup::Found(_)) {
            return written;
        }
        if let Some((_, key)) = IN_EVERY_NAMESPACE.iter().find(|it| kind == ConfigKind::ConfigMap && it.0 == name) {
            return Lookup::Found(Config::BuiltIn(*key));
        }
        let made_by_those_of = |origin, namespace| {
            let makers = self.makers().flat_map(move |makers| makers.by_made_name.of_origin(origin, name, namespace));
            let made = makers.flat_map(|id| made_by(self.object(id)));
            made.filter(move |made| {
                made.kind == kind && made.name == name && made.may_be_in(namespace) && !made.only_merges
            })
        };
        let at_hand =
            |namespace| made_by_those_of(self.origin, namespace).chain(made_by_those_of(Origin::Live, namespace));
        if let Some(made) = at_hand(namespace).next() {
            return Lookup::Found(self.as_issued(made));
        }
        let is_before = |made: &Made| matches!(made.place.object.id.origin, Origin::Previous(_));
        let in_reach = || self.made_as(kind, namespace, name).filter(|made| !made.only_merges);
        match &Vec::from_iter(in_reach().filter(|made| !is_before(made)).take(2))[..] {
            [only] if self.is_beside(only.place.object) => return Lookup::Found(self.as_issued(only.clone())),
            [_, ..] => return Lookup::Unknown(Unknown::Elsewhere),
            [] => {}
        }
        let Lookup::Absent(mut absence) = written else { return written };
        if self.has_operator_for(namespace, name) {
            return Lookup::Unknown(Unknown::Operator);
        }
        let removed = in_reach().find(is_before).map(|it| NearMiss::removed(it.place.object));
        let of_templates = self.units_in_turn.first().and_then(|unit| unit.usages.configs_of_templates.as_ref());
        if removed.is_none() && of_templates.is_some_and(|names| names.contains(name)) {
            return Lookup::Absent(Absence { near_miss: None, ..absence });
        }
        absence.near_miss = (removed.or(absence.near_miss))
            .or_else(|| {
                at_hand(None)
                    .find(|made| !self.is_of_other_unit(made.place.object))
                    .map(|it| NearMiss::other_namespace(it.place.object, namespace))
            })
            .or_else(|| self.made_under_other_name(kind, namespace, name));
        Lookup::Absent(absence)
    }

    /// Whether a Secret or ConfigMap has a key, counting what controllers will merge into it.
    pub fn find_key(&self, config: &Config<'a>, key: &str) -> Key {
        let own = self.key_in(config, key);
        let (kind, name, namespace) = match config {
            Config::Written(it) if own == Key::Absent => {
                let kind = if it.kind == "Secret" { ConfigKind::Secret } else { ConfigKind::ConfigMap };
                (kind, it.name.as_str(), it.namespace())
            }
            Config::Made(made) if own == Key::Absent => (made.kind, made.name, made.place.object.namespace()),
            _ => return own,
        };
        let adds_to_it = |made: &Made| {
            let maker = made.place.object;
            let is_itself = config.place().is_some_and(|place| place.object.id == maker.id);
            !is_itself && (made.only_merges || self.is_at_hand(maker))
        };
        let mut others = self.made_as(kind, namespace, name).filter(adds_to_it);
        others.find_map(|made| Some(Config::Made(made).key(key)).filter(|&it| it != Key::Absent)).unwrap_or(Key::Absent)
    }

    /// An ACME issuer returns no CA, so cert-manager writes none.
    fn as_issued(&self, mut made: Made<'a>) -> Config<'a> {
        let place = made.place;
        let reference = place.object.place().key("spec").key("issuerRef");
        let (group, kind) = (reference.key("group").text(), reference.key("kind").text());
        let issuer = reference.key("name").text().and_then(|name| {
            self.own.find(group.unwrap_or("cert-manager.io"), kind.unwrap_or("Issuer"), place.object.namespace(), name)
        });
        if issuer.is_some_and(|issuer| issuer.node.get_path(&["spec", "acme"]).is_some()) {
            made.keys.iter_mut().for_each(|keys| keys.retain(|key| *key != "ca.crt"));
        }
        Config::Made(made)
    }

    pub fn is_at_hand(&self, object: &Object) -> bool {
        object.id.origin == self.origin || object.id.origin == Origin::Live
    }

    /// Those in sight and those of the previous state.
    fn makers(&self) -> impl Iterator<Item = &Makers> {
        self.tables(Makers::of).chain(self.previous.iter().map(|previous| previous.memo(|| Makers::of(previous))))
    }

    fn listed(
        &self,
        table: fn(&Makers) -> &Namesakes,
        namespace: Option<&str>,
        name: &str,
    ) -> impl Iterator<Item = &'a Object> {
        self.makers().flat_map(move |makers| table(makers).get(name, namespace)).map(|id| self.object(id))
    }

    /// In every unit in sight, and in the previous state.
    fn made_as(&self, kind: ConfigKind, namespace: Option<&str>, name: &str) -> impl Iterator<Item = Made<'a>> {
        let makers = self.listed(|makers| &makers.by_made_name, namespace, name);
        let made = makers.filter(|maker| self.is_at_hand(maker) || !self.is_of_variant(maker)).flat_map(made_by);
        made.filter(move |made| made.kind == kind && made.name == name && made.may_be_in(namespace))
    }

    fn has_operator_for(&self, namespace: Option<&str>, name: &str) -> bool {
        let starts = name.match_indices('-').map(|(end, _)| &name[..end]);
        let mut owners = starts
            .chain([name])
            .chain(name.split('.'))
            .flat_map(|it| self.listed(|makers| &makers.operator_objects, namespace, it));
        owners.any(|owner| owner.may_be_in(namespace) && !matches!(owner.id.origin, Origin::Previous(_)))
    }

    /// The reference names the maker instead of what it makes, or misspells the latter.
    fn made_under_other_name(&self, kind: ConfigKind, namespace: Option<&str>, name: &str) -> Option<NearMiss<'a>> {
        let fits = |made: &Made| made.kind == kind && !made.only_merges && made.may_be_in(namespace);
        let namesakes =
            self.listed(|makers| &makers.by_own_name, namespace, name).filter(|maker| self.is_at_hand(maker));
        let made = namesakes.flat_map(made_by).find(fits).or_else(|| {
            let own = self
                .makers()
                .find_map(|makers| makers.by_origin.get(&self.origin))?
                .iter()
                .take(MOST_MADE_NAMES_COMPARED);
            let mut similar = own.filter(|(made, _)| spelling::slips(name, made).is_some());
            similar.find_map(|(similar, id)| {
                made_by(self.object(*id)).into_iter().find(|made| made.name == similar && fits(made))
            })
        })?;
        Some(as_near_miss(&made))
    }

    /// What the referrer's own file makes under nearly that name. The two were written for each other, so this is a
    /// stronger sign than a gap.
    pub fn made_beside(
        &self,
        referrer: &Object,
        kind: ConfigKind,
        namespace: Option<&str>,
        name: &str,
    ) -> Option<NearMiss<'a>> {
        let own = self.makers().find_map(|makers| makers.by_origin.get(&self.origin))?;
        let is_like = |made: &str| {
            spelling::slips(name, made).is_some() || lacks_inner_word(name, made) || lacks_inner_word(made, name)
        };
        let is_beside =
            |maker: &&Object| maker.id != referrer.id && maker.node.span().file == referrer.node.span().file;
        let makers = own.iter().take(MOST_MADE_NAMES_COMPARED).map(|(_, id)| self.object(*id)).filter(is_beside);
        let mut made = makers.flat_map(made_by).filter(|made| made.kind == kind && !made.only_merges);
        made.find(|made| made.may_be_in(namespace) && is_like(made.name)).map(|made| as_near_miss(&made))
    }
}

fn as_near_miss<'a>(made: &Made<'a>) -> NearMiss<'a> {
    NearMiss {
        place: made.place,
        difference: format!("{} creates {} {}", made.place.object, made.kind, made.name),
        help: format!("did you mean `{}`?", made.name),
    }
}

/// As `shop-login` does beside `shop-db-login`.
fn lacks_inner_word(short: &str, long: &str) -> bool {
    let words: Vec<&str> = long.split('-').collect();
    let without = |at: usize| words[..at].iter().chain(&words[at + 1..]).copied();
    (1..words.len() - 1).any(|at| without(at).eq(short.split('-')))
}
