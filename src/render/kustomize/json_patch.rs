//! RFC 6902, with the liberties of the Go library that Kustomize uses: `replace` adds a missing key, an index may be
//! negative, and whatever stands before the first slash of a path is ignored.

use super::faults::{Outcome, PATCH, refusal, refuse};
use super::resource::Resource;
use super::values::check_size;
use crate::source::Span;
use crate::support::wording::counted;
use crate::support::{limits, spelling};
use crate::yaml::{Dialect, Entry, Node};

/// `target` is only named in findings.
pub fn apply(operation: &Node, object: &mut Node, target: &Resource) -> Outcome {
    Operation { fields: operation, target }.apply(object)
}

struct Operation<'a> {
    fields: &'a Node,
    target: &'a Resource,
}

struct Pointer<'a> {
    text: &'a str,
    span: Span,
}

impl Operation<'_> {
    fn apply(&self, object: &mut Node) -> Outcome {
        let span = self.fields.span();
        let null = || Node::plain("null", Dialect::Kustomize, span);
        let value = || self.fields.get("value").cloned().unwrap_or_else(null);
        let operation = self.fields.get_str("op").unwrap_or_default();
        if !["add", "remove", "replace", "move", "copy", "test"].contains(&operation) {
            let span = self.fields.get("op").map_or(span, Node::span);
            return refuse(
                &PATCH,
                span,
                "this is no JSON patch operation",
                "set `op` to add, remove, replace, move, copy or test",
            );
        }
        let path = self.pointer("path")?;
        match operation {
            "add" => self.put(object, &path, value(), true)?,
            "replace" if path.text.is_empty() && value().is_map() => *object = value(),
            "replace" => self.put(object, &path, value(), false)?,
            "remove" => drop(self.take(object, &path)?),
            "move" => {
                let moved = self.take(object, &self.pointer("from")?)?;
                self.put(object, &path, moved, true)?;
            }
            "copy" => {
                let copied = self.read(object, &self.pointer("from")?)?.unwrap_or_else(null);
                self.put(object, &path, copied, true)?;
            }
            _ => {
                let found = if path.text.is_empty() { Some(object.clone()) } else { self.read(object, &path)? };
                if found.unwrap_or_else(null).to_json() != value().to_json() {
                    let message =
                        format!("{} of {} does not have the value that this tests for", path.text, self.target);
                    return refuse(&PATCH, span, message, "bring the patch up to date with the object");
                }
            }
        }
        // A short path cannot lead deep, and only a copy adds more than the patch holds.
        if matches!(operation, "copy" | "move") || path.text.len() > limits::NESTING {
            check_size(object, span)?;
        }
        Ok(())
    }

    fn pointer(&self, name: &str) -> Outcome<Pointer<'_>> {
        match self.fields.get(name).and_then(|node| Some((node.as_str()?, node.span()))) {
            Some((text, span)) => Ok(Pointer { text, span }),
            None => {
                refuse(&PATCH, self.fields.span(), format!("this operation has no `{name}`"), format!("add `{name}`"))
            }
        }
    }

    /// The collection that holds what the pointer names, and the last step.
    fn parent<'n>(&self, object: &'n mut Node, pointer: &Pointer) -> Outcome<(&'n mut Node, String)> {
        let mut steps: Vec<String> =
            pointer.text.split('/').skip(1).map(|it| it.replace("~1", "/").replace("~0", "~")).collect();
        let Some(last) = steps.pop() else {
            return refuse(
                &PATCH,
                pointer.span,
                "a JSON patch path starts with a slash",
                "write it like /spec/replicas",
            );
        };
        let mut node = object;
        for step in &steps {
            let position = match &*node {
                Node::List { items, .. } => index(step, items.len()),
                _ => node.entries().iter().position(|entry| entry.name() == step && !entry.value.is_null()),
            };
            node = match position {
                Some(position) if node.is_list() => &mut node.items_mut()[position],
                Some(position) => &mut node.entries_mut()[position].value,
                None => return self.missing(node, step, pointer),
            };
        }
        if node.text().is_some() { self.missing(node, &last, pointer) } else { Ok((node, last)) }
    }

    fn put(&self, object: &mut Node, pointer: &Pointer, value: Node, inserts: bool) -> Outcome {
        let (parent, step) = self.parent(object, pointer)?;
        let Node::List { items, .. } = parent else {
            // The path is where the patch spells the key, unless the value was moved or copied from elsewhere.
            let is_own = value.span().file == pointer.span.file
                && self.fields.span().range().contains(&value.span().range().start);
            let key = Node::string(step.as_str(), if is_own { pointer.span } else { value.span() });
            parent.set_entry(Entry { key, value });
            return Ok(());
        };
        match index(&step, items.len() + usize::from(inserts)) {
            None if inserts && step == "-" => items.push(value),
            Some(position) if inserts => items.insert(position, value),
            Some(position) => items.make_mut()[position] = value,
            None => return self.missing(parent, &step, pointer),
        }
        Ok(())
    }

    fn take(&self, object: &mut Node, pointer: &Pointer) -> Outcome<Node> {
        let (parent, step) = self.parent(object, pointer)?;
        let taken = match parent {
            Node::List { items, .. } => index(&step, items.len()).map(|position| items.remove(position)),
            _ => parent.remove(&step).map(|entry| entry.value),
        };
        taken.map_or_else(|| self.missing(parent, &step, pointer), Ok)
    }

    fn read(&self, object: &mut Node, pointer: &Pointer) -> Outcome<Option<Node>> {
        let (parent, step) = self.parent(object, pointer)?;
        match index(&step, parent.items().len()) {
            _ if parent.is_map() => Ok(parent.get(&step).cloned()),
            Some(position) => Ok(Some(parent.items()[position].clone())),
            None => self.missing(parent, &step, pointer),
        }
    }

    fn missing<T>(&self, reached: &Node, step: &str, pointer: &Pointer) -> Outcome<T> {
        let (found, help) = match reached {
            Node::List { items, .. } => {
                (format!("this list has {}", counted(items.len(), "item")), "count the items from 0".to_owned())
            }
            Node::Map { entries, .. } => {
                let help =
                    match spelling::closest(step, entries.iter().map(|it| it.name()).filter(|name| *name != step)) {
                        Some(meant) => format!("did you mean `{}`?", meant.replace('/', "~1")),
                        None if self.fields.get_str("op") == Some("remove") => "remove this operation".to_owned(),
                        None => format!("add `{step}` itself with its whole value; write a slash inside a key as `~1`"),
                    };
                (format!("this has no `{step}`"), help)
            }
            Node::Scalar { .. } => (format!("this is {}", reached.type_name()), "shorten the path".to_owned()),
        };
        let message = format!("the patch needs {}, but {} has no `{step}` there", pointer.text, self.target);
        let start = reached.entries().first().map_or(reached.span(), |first| first.key.span());
        Err(refusal(&PATCH, pointer.span, message, help).with_related(start, found).into())
    }
}

/// A negative index counts from the end.
fn index(step: &str, length: usize) -> Option<usize> {
    let written: isize = step.parse().ok()?;
    let position = if written < 0 { length.checked_add_signed(written)? } else { written.unsigned_abs() };
    (position < length).then_some(position)
}
