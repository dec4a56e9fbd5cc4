//! A field spec: the kinds of object and the path in them at which a transformer works.

use std::hash::BuildHasher;
use std::ops::Deref;
use std::sync::Arc;

use ecow::EcoString;
use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::faults::{self, Outcome};
use super::resource::Resource;
use super::shape::{KINDS, Settings, Shape};
use crate::source::Span;
use crate::yaml::{Node, is_same_name};

pub const FIELD_SPECS: Shape = Shape::List(&Shape::Fields(&[KINDS, &[("path", Shape::Text), ("create", Shape::Bool)]]));

/// An empty part stands for any.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Kinds {
    pub group: EcoString,
    pub version: EcoString,
    pub kind: EcoString,
}

impl Kinds {
    pub fn new((group, version, kind): (&str, &str, &str)) -> Self {
        Self { group: group.into(), version: version.into(), kind: kind.into() }
    }

    pub fn read(settings: &Node) -> Self {
        Self::new((settings.word("group"), settings.word("version"), settings.word("kind")))
    }

    pub fn includes(&self, (group, version): (&str, &str), kind: &str) -> bool {
        let admits = |wanted: &str, found: &str| wanted.is_empty() || is_same_name(wanted, found);
        admits(&self.kind, kind) && admits(&self.group, group) && admits(&self.version, version)
    }
}

/// Shared, since every kustomization with `configurations` has its own list of hundreds.
#[derive(Clone)]
pub struct FieldSpec(Arc<Spec>);

impl Deref for FieldSpec {
    type Target = Spec;

    fn deref(&self) -> &Spec {
        &self.0
    }
}

#[derive(Clone)]
pub struct Spec {
    pub kinds: Kinds,
    /// For a name reference, what the field refers to.
    pub referent: Kinds,
    /// A step that ends in `[]` is a list, which is never created.
    pub steps: Vec<EcoString>,
    /// Of `steps`.
    pub path_hash: u64,
    pub create: bool,
    /// `None` for one that is built in.
    pub span: Option<Span>,
}

/// Splits at each `separator` that no backslash stands before.
pub fn split_path(path: &str, separator: char) -> Vec<EcoString> {
    let mut steps: Vec<EcoString> = Vec::new();
    for part in path.strip_prefix(separator).unwrap_or(path).split(separator) {
        match steps.last_mut() {
            Some(last) if last.ends_with('\\') => {
                last.pop();
                last.push(separator);
                last.push_str(part);
            }
            _ => steps.push(part.into()),
        }
    }
    steps
}

/// Answers `None` to leave the value as it is.
pub type Visit<'a> = dyn FnMut(&Node) -> Outcome<Option<Node>> + 'a;

impl FieldSpec {
    pub fn new(kinds: Kinds, path: &str, create: bool) -> Self {
        let steps = split_path(path, '/');
        let path_hash = FixedState::default().hash_one(&steps);
        Self(Arc::new(Spec { kinds, referent: Kinds::default(), steps, path_hash, create, span: None }))
    }

    pub fn referring_to(mut self, referent: Kinds) -> Self {
        Arc::make_mut(&mut self.0).referent = referent;
        self
    }

    pub fn written_at(mut self, span: Span) -> Self {
        Arc::make_mut(&mut self.0).span = Some(span);
        self
    }

    pub fn is_copy_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn read_all(specs: &[Node]) -> Vec<Self> {
        let read = |spec: &Node| Self::new(Kinds::read(spec), spec.word("path"), spec.flag("create"));
        specs.iter().map(|spec| read(spec).written_at(spec.span())).collect()
    }

    pub fn is_for(&self, resource: &Resource) -> bool {
        (self.kinds.kind.is_empty() || is_same_name(&self.kinds.kind, &resource.identity.kind))
            && self.kinds.includes(resource.group_and_version(), &resource.identity.kind)
    }

    pub fn is_at(&self, steps: &[&str]) -> bool {
        self.steps.iter().map(EcoString::as_str).eq(steps.iter().copied())
    }

    /// Visits each value at the path, stepping through lists. With a `blank`, a spec that says so creates the field.
    pub fn rewrite(&self, object: &Node, blank: Option<&Node>, visit: &mut Visit) -> Outcome<Option<Node>> {
        if self.create && self.steps.len() > crate::support::limits::NESTING {
            return faults::past_limit(self.span.unwrap_or(object.span()), "this path is too deep to create".into());
        }
        self.descend(object, &self.steps, blank.filter(|_| self.create), visit)
    }

    fn descend(
        &self,
        node: &Node,
        steps: &[EcoString],
        blank: Option<&Node>,
        visit: &mut Visit,
    ) -> Outcome<Option<Node>> {
        let Some((step, rest)) = steps.split_first() else { return visit(node) };
        match node {
            Node::List { .. } => return node.rewrite_children(|_, item| self.descend(item, steps, blank, visit)),
            Node::Scalar { .. } if node.is_null() => return Ok(None),
            Node::Scalar { .. } => {
                return faults::wrong_type(node, "a mapping", &format!("look for {}", self.steps.join("/")));
            }
            Node::Map { .. } if step == "*" => {
                let (span, help) =
                    (self.span.unwrap_or(node.span()), "name the field; a list needs no step of its own");
                return faults::refuse(&faults::FIELD, span, "the path of a field spec cannot hold `*`", help);
            }
            Node::Map { .. } => {}
        }
        let (name, is_list) = step.strip_suffix("[]").map_or((step.as_str(), false), |name| (name, true));
        let existing = node.entry(name).map(|entry| &entry.value);
        let created = match (existing, blank) {
            (Some(value), _) if !value.is_null() => None,
            (existing, _) if is_list => existing.map(|null| Node::list([], null.span())),
            (_, Some(blank)) if rest.is_empty() => Some(blank.clone()),
            (_, blank) => blank.map(|blank| Node::map([], blank.span())),
        };
        let Some(child) = created.as_ref().or(existing) else { return Ok(None) };
        Ok(self.descend(child, rest, blank, visit)?.or(created).map(|child| {
            let mut copy = node.clone();
            copy.set(name, child);
            copy
        }))
    }
}

/// Narrows hundreds of specs down to those that may be for one kind, in their order.
pub struct SpecsByKind<'a>(HashMap<&'a str, Vec<&'a FieldSpec>>);

impl<'a> SpecsByKind<'a> {
    pub fn new(specs: impl IntoIterator<Item = &'a FieldSpec>) -> Self {
        let mut by_kind = HashMap::from_iter([("", Vec::new())]);
        for spec in specs {
            match spec.kinds.kind.as_str() {
                "" => by_kind.values_mut().for_each(|specs| specs.push(spec)),
                kind if by_kind.contains_key(kind) => by_kind.entry(kind).or_default().push(spec),
                kind => drop(by_kind.insert(kind, [&by_kind[""][..], &[spec]].concat())),
            }
        }
        Self(by_kind)
    }

    /// Rewrites the object by each spec that is for its API and `kind`.
    pub fn rewrite(
        &self,
        resource: &Resource,
        kind: &str,
        visit: impl Fn(&FieldSpec, &Node) -> Outcome<Option<Node>>,
    ) -> Outcome<Option<Node>> {
        let (api, mut changed) = (resource.group_and_version(), None);
        for spec in self.0.get(kind).unwrap_or(&self.0[""]).iter().filter(|spec| spec.kinds.includes(api, kind)) {
            let object = changed.as_ref().unwrap_or(&resource.node);
            changed = spec.rewrite(object, None, &mut |value| visit(spec, value))?.or(changed);
        }
        Ok(changed)
    }
}
