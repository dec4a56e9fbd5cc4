//! What is known of a value without running the template: which of the given keys it may be, or hold.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use ecow::EcoString;

/// The key under which a tree holds all items of a list as one.
pub const ITEMS: &str = "[]";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    #[default]
    Unread,
    /// By a key that is computed, or through a map that is changed in place.
    Perhaps,
    Read,
}

#[derive(Default)]
pub struct Key {
    pub children: BTreeMap<EcoString, usize>,
    pub own: Use,
    /// Of all that lies below it.
    pub whole: Use,
    /// Names that a template asks it for, and that it lacks.
    pub asked: BTreeSet<EcoString>,
}

/// The keys in question. The first is the root.
pub struct Tree(pub Vec<Key>);

impl Default for Tree {
    fn default() -> Self {
        Self(vec![Key::default()])
    }
}

impl Tree {
    /// Adds it if it is new.
    pub fn child(&mut self, parent: usize, name: &str) -> usize {
        let next = self.0.len();
        let position = *self.0[parent].children.entry(name.into()).or_insert(next);
        self.0.extend((position == next).then(Key::default));
        position
    }

    pub(super) fn field(&mut self, holder: &Shape, name: &EcoString) -> Shape {
        let Some(parts) = &holder.0 else { return Shape::default() };
        let mut found = Vec::new();
        for key in &parts.keys {
            match self.0[*key].children.get(name) {
                Some(child) => found.push(*child),
                None => drop(self.0[*key].asked.insert(name.clone())),
            }
        }
        found.iter().for_each(|child| self.0[*child].own = Use::Read);
        let keys = (!found.is_empty()).then(|| Shape::of_keys(found));
        Shape::any_of(keys.into_iter().chain(parts.fields.get(name).cloned()).chain(parts.others.clone()))
    }

    pub(super) fn any_entry(&mut self, holder: &Shape, how: Use) -> Shape {
        let Some(parts) = &holder.0 else { return Shape::default() };
        let found: Vec<_> = parts.keys.iter().flat_map(|key| self.0[*key].children.values().copied()).collect();
        found.iter().for_each(|child| self.0[*child].own = how.max(self.0[*child].own));
        let keys = (!parts.keys.is_empty()).then(|| Shape::of_keys(found));
        Shape::any_of(keys.into_iter().chain(parts.fields.values().cloned()).chain(parts.others.clone()))
    }

    pub(super) fn entry(&mut self, holder: &Shape, key: &Shape) -> Shape {
        let mut found: Vec<_> = key.texts().map(|name| self.field(holder, name)).collect();
        found.extend((!key.is_exact()).then(|| self.any_entry(holder, Use::Perhaps)));
        Shape::any_of(found)
    }

    pub(super) fn pass_on(&mut self, shape: &Shape, how: Use) {
        let Some(parts) = &shape.0 else { return };
        // A whole dot is printed only by mistake, or in a text that is meant for another program.
        let how = if parts.fields.contains_key("Values") { how.min(Use::Perhaps) } else { how };
        parts.keys.iter().for_each(|key| self.0[*key].whole = how.max(self.0[*key].whole));
        parts.fields.values().chain(&parts.others).for_each(|inner| self.pass_on(inner, how));
    }
}

/// The default stands for any value that has nothing of the tree in it.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Shape(pub(super) Option<Rc<Parts>>);

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Parts {
    pub keys: BTreeSet<usize>,
    pub texts: BTreeSet<EcoString>,
    /// It is one of the texts. Otherwise they may be mere pieces of it.
    pub is_exact: bool,
    pub fields: BTreeMap<EcoString, Shape>,
    /// The items of a list, or the fields whose names are not known.
    pub others: Option<Shape>,
    size: usize,
}

impl From<Parts> for Shape {
    fn from(mut parts: Parts) -> Self {
        let inner = parts
            .fields
            .values()
            .chain(&parts.others)
            .fold(0, |sum: usize, shape| sum.saturating_add(1 + shape.size()));
        parts.size = inner.saturating_add(parts.keys.len() + parts.texts.len());
        Self((parts.size > 0).then(|| parts.into()))
    }
}

impl Shape {
    pub fn of_keys(keys: impl IntoIterator<Item = usize>) -> Self {
        Parts { keys: keys.into_iter().collect(), ..Parts::default() }.into()
    }

    pub fn of_fields(fields: impl IntoIterator<Item = (EcoString, Self)>) -> Self {
        Parts { fields: fields.into_iter().collect(), ..Parts::default() }.into()
    }

    pub(super) fn of_texts(texts: impl IntoIterator<Item = EcoString>, is_exact: bool) -> Self {
        Parts { texts: texts.into_iter().collect(), is_exact, ..Parts::default() }.into()
    }

    pub(super) fn of_items(items: impl IntoIterator<Item = Self>) -> Self {
        Parts { others: items.into_iter().reduce(|all, item| all.or(&item)), ..Parts::default() }.into()
    }

    pub(super) fn any_of(shapes: impl IntoIterator<Item = Self>) -> Self {
        shapes.into_iter().reduce(|all, shape| all.or(&shape)).unwrap_or_default()
    }

    pub(super) fn size(&self) -> usize {
        self.0.as_ref().map_or(0, |parts| parts.size)
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &EcoString> {
        self.0.iter().flat_map(|parts| &parts.texts)
    }

    pub(super) fn is_exact(&self) -> bool {
        self.0.as_ref().is_some_and(|parts| parts.is_exact)
    }

    /// A value that may be either.
    pub fn or(&self, other: &Self) -> Self {
        let (Some(left), Some(right)) = (&self.0, &other.0) else {
            let known = if self.0.is_some() { self } else { other };
            let loose = known.0.as_ref().filter(|parts| parts.is_exact);
            return loose
                .map_or_else(|| known.clone(), |parts| Parts { is_exact: false, ..Parts::clone(parts) }.into());
        };
        if Rc::ptr_eq(left, right) {
            return self.clone();
        }
        let mut parts = Parts::clone(left);
        parts.keys.extend(&right.keys);
        parts.texts.extend(right.texts.iter().cloned());
        parts.is_exact &= right.is_exact;
        for (name, shape) in &right.fields {
            parts.fields.entry(name.clone()).and_modify(|own| *own = own.or(shape)).or_insert_with(|| shape.clone());
        }
        parts.others = parts.others.into_iter().chain(right.others.clone()).reduce(|own, other| own.or(&other));
        parts.into()
    }
}
