//! The strategic merge patch, as Kustomize applies it. That is not quite as the API server does.
//!
//! The merge goes through the whole object, also where the patch is silent: there it drops keys that have no value
//! and list items that repeat a merge key.

use ecow::EcoVec;
use foldhash::HashMap;

use super::faults::{Outcome, PATCH, refusal, refuse};
use super::merge_keys::{CustomSchema, Schema};
use super::values::written_over;
use crate::diagnostic::Diagnostic;
use crate::yaml::{Entry, Node};

pub const DIRECTIVE: &str = "$patch";

pub enum Change {
    None,
    Remove,
    To(Node),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Directive {
    Merge,
    Replace,
    Delete,
}

impl Directive {
    pub fn of(map: &Node) -> Outcome<Self> {
        let Some(directive) = map.entry(DIRECTIVE) else { return Ok(Self::Merge) };
        match directive.value.text() {
            Some("merge") => Ok(Self::Merge),
            Some("replace") => Ok(Self::Replace),
            Some("delete") => Ok(Self::Delete),
            _ => {
                refuse(&PATCH, directive.span(), "Kustomize knows no such directive", "write delete, replace or merge")
            }
        }
    }
}

pub struct Merger<'a> {
    pub custom: Option<&'a CustomSchema>,
    /// For items of the patch that Kustomize loses.
    pub warnings: &'a mut Vec<Diagnostic>,
}

impl<'a> Merger<'a> {
    /// `None` when the patch deletes the object.
    pub fn merge(&mut self, object: &Node, patch: &Node) -> Outcome<Option<Node>> {
        Ok(match self.value(Some(object), Some(patch), Schema::Unknown, &[])? {
            Change::None => Some(object.clone()),
            Change::Remove => None,
            Change::To(merged) => Some(merged),
        })
    }

    /// `keys` are those by which the two were paired.
    pub fn value(
        &mut self,
        old: Option<&Node>,
        patch: Option<&Node>,
        schema: Schema<'a>,
        keys: &[&str],
    ) -> Outcome<Change> {
        match (old, patch) {
            (_, Some(patch)) if patch.is_null() => Ok(Change::Remove),
            (None, None) => Ok(Change::Remove),
            (Some(old), None) if old.is_null() && old.text() == Some("") => Ok(Change::Remove),
            (Some(Node::Scalar { .. }), None) => Ok(Change::None),
            (Some(old @ Node::Map { .. }), None) => self.map(old, None, schema, keys),
            (Some(old @ Node::List { .. }), None) => self.list(old, None, schema),
            (Some(old), Some(patch)) if !old.is_null() => match (old, patch) {
                (Node::Scalar { .. }, Node::Scalar { .. }) if std::ptr::eq(old, patch) => Ok(Change::None),
                (Node::Scalar { .. }, Node::Scalar { .. }) => Ok(Change::To(written_over(old, patch.clone()))),
                (Node::List { .. }, Node::List { .. }) => self.list(old, Some(patch), schema),
                (Node::Map { .. }, Node::Map { .. }) => match Directive::of(patch)? {
                    Directive::Delete => Ok(Change::Remove),
                    Directive::Replace if !std::ptr::eq(old, patch) => self.alone(patch, schema),
                    _ => self.map(old, Some(patch), schema, keys),
                },
                _ => {
                    let message =
                        format!("the patch has {} where the object has {}", patch.type_name(), old.type_name());
                    let fault =
                        refusal(&PATCH, patch.span(), message, "give it the object's form, or use a JSON patch");
                    Err(fault.with_related(old.span(), "the object's value").into())
                }
            },
            (_, Some(Node::List { items, span })) => self.new_list(items, *span, schema),
            (_, Some(patch)) => self.alone(patch, schema),
        }
    }

    /// A part of the patch that has nothing to merge with is merged with itself, which drops its nulls and directives.
    fn alone(&mut self, patch: &Node, schema: Schema<'a>) -> Outcome<Change> {
        Ok(match self.value(Some(patch), Some(patch), schema, &[])? {
            Change::None => Change::To(patch.clone()),
            change => change,
        })
    }

    fn map(&mut self, old: &Node, patch: Option<&Node>, schema: Schema<'a>, keys: &[&str]) -> Outcome<Change> {
        let schema = match schema {
            Schema::Unknown => {
                [Some(old), patch].into_iter().flatten().find_map(|it| Schema::of_object(it, self.custom))
            }
            known => Some(known),
        };
        let schema = schema.unwrap_or(Schema::Unknown);
        let patched = patch.map(Node::entries).unwrap_or_default();
        let mut unused: HashMap<&str, &Entry> = patched.iter().map(|entry| (entry.name(), entry)).collect();
        let mut merged: Option<EcoVec<Entry>> = None;
        for (position, entry) in old.entries().iter().enumerate() {
            let (name, new) = (entry.name(), if unused.is_empty() { None } else { unused.remove(entry.name()) });
            let change = match new {
                Some(_) if name == DIRECTIVE => Change::Remove,
                // A merge key only says which item is meant, so it goes on pointing at the original.
                Some(new) if keys.contains(&name) && new.value.text() == entry.value.text() => Change::None,
                _ => self.value(Some(&entry.value), new.map(|new| &new.value), schema.field(name), &[])?,
            };
            let kept = match change {
                Change::None if merged.is_none() => continue,
                Change::None => Some(entry.clone()),
                Change::Remove => None,
                Change::To(value) => {
                    let writer = new.filter(|new| new.value.span() == value.span()).unwrap_or(entry);
                    Some(Entry { key: written_key(entry, writer), value })
                }
            };
            merged.get_or_insert_with(|| old.entries()[..position].into()).extend(kept);
        }
        for new in patched.iter().filter(|new| new.name() != DIRECTIVE && unused.contains_key(new.name())) {
            if let Change::To(value) = self.value(None, Some(&new.value), schema.field(new.name()), &[])? {
                merged.get_or_insert_with(|| old.entries().into()).push(Entry { key: new.key.clone(), value });
            }
        }
        Ok(merged.map_or(Change::None, |entries| Change::To(Node::Map { span: old.span(), entries })))
    }
}

/// The object's key, at the place of whoever wrote its value.
fn written_key(old: &Entry, writer: &Entry) -> Node {
    let mut key = old.key.clone();
    *key.span_mut() = writer.key.span();
    key
}
