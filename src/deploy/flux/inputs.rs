//! The objects of a cluster that a HelmRelease takes its chart and its values from.

use foldhash::HashMap;

use crate::deploy::fields::text;
use crate::fleet::Unit;
use crate::schema::is_same;
use crate::yaml::Node;

const KINDS: [&str; 6] = ["ConfigMap", "Secret", "HelmRepository", "OCIRepository", "GitRepository", "HelmChart"];

#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub object: &'a Node,
    /// `None` for what exists in the cluster already.
    pub unit: Option<&'a Unit>,
}

#[derive(Default)]
pub struct ReleaseInputs<'a> {
    /// By kind and name.
    objects: HashMap<(&'a str, &'a str), Vec<Input<'a>>>,
    /// Nothing outside the files can give a Kustomization variables, so a `${…}` that is left stays.
    pub shows_all_variables: bool,
}

impl<'a> ReleaseInputs<'a> {
    pub fn new(units: impl Iterator<Item = &'a Unit>, existing: &'a [Node]) -> Self {
        let written = units.flat_map(|unit| unit.objects.iter().map(move |object| Input { object, unit: Some(unit) }));
        let mut inputs = Self::default();
        for input in written.chain(existing.iter().map(|object| Input { object, unit: None })) {
            let kind = input.object.get_str("kind").filter(|kind| KINDS.contains(kind));
            if let Some(key) = kind.zip(text(input.object, &["metadata", "name"])) {
                inputs.objects.entry(key).or_default().push(input);
            }
        }
        inputs
    }

    /// What the files say, unless that is encrypted, and else what exists. Where units disagree, only `holder` counts.
    pub fn find(&self, kind: &'a str, namespace: Option<&str>, name: &'a str, holder: &Unit) -> Option<Input<'a>> {
        let is_in_namespace = |input: &&Input| {
            let own = text(input.object, &["metadata", "namespace"]).or_else(|| input.unit?.namespace.as_deref());
            own.zip(namespace).is_none_or(|(own, wanted)| own == wanted)
        };
        let all = self.objects.get(&(kind, name))?.iter().filter(is_in_namespace);
        let mut written = all.clone().filter(|input| input.unit.is_some() && !input.is_encrypted());
        let own = written.clone().find(|input| input.unit.is_some_and(|unit| std::ptr::eq(unit, holder)));
        let agreed = || written.next().filter(|first| written.all(|other| first.says_the_same_as(other)));
        own.or_else(agreed).or_else(|| all.clone().find(|input| input.unit.is_none())).copied()
    }
}

impl Input<'_> {
    /// Two Kustomizations that apply one file may each add their own labels.
    fn says_the_same_as(&self, other: &Self) -> bool {
        ["data", "stringData", "spec"].iter().all(|field| match (self.object.get(field), other.object.get(field)) {
            (Some(own), Some(others)) => is_same(own, others),
            (own, others) => own.is_none() && others.is_none(),
        })
    }

    fn is_encrypted(&self) -> bool {
        let sections = ["data", "stringData"].into_iter().filter_map(|section| self.object.get(section));
        let mut values = sections.flat_map(Node::entries);
        self.unit.is_some_and(|unit| values.any(|entry| unit.filled.is_encrypted(&entry.value)))
    }
}
