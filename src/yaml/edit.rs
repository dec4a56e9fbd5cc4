//! Making and changing nodes. A change copies only the collections on the way to it.

use ecow::EcoString;
use serde_json::Value;

use super::{Dialect, Entry, Node, ScalarKind, is_same_name};
use crate::source::Span;

impl Entry {
    /// The key stands where the value does.
    pub fn new(name: impl Into<EcoString>, value: Node) -> Self {
        Self { key: Node::string(name, value.span()), value }
    }

    /// A value from somewhere else takes the key along, so that [`Entry::span`] never joins two places.
    pub fn replace(&mut self, value: Node) {
        if value.span() != self.value.span() {
            *self.key.span_mut() = value.span();
        }
        self.value = value;
    }
}

impl Node {
    pub fn map(entries: impl IntoIterator<Item = Entry>, span: Span) -> Self {
        Self::Map { span, entries: entries.into_iter().collect() }
    }

    pub fn list(items: impl IntoIterator<Item = Node>, span: Span) -> Self {
        Self::List { span, items: items.into_iter().collect() }
    }

    /// What `text` means when it is written without quotes.
    pub fn plain(text: impl Into<EcoString>, dialect: Dialect, span: Span) -> Self {
        let text = text.into();
        Self::Scalar { span, kind: dialect.resolve(&text), plain: true, text }
    }

    pub fn span_mut(&mut self) -> &mut Span {
        match self {
            Self::Scalar { span, .. } | Self::List { span, .. } | Self::Map { span, .. } => span,
        }
    }

    /// Changes the span of every node in the tree, keys included.
    pub fn move_spans(&mut self, moved: &impl Fn(Span) -> Span) {
        *self.span_mut() = moved(self.span());
        self.items_mut().iter_mut().for_each(|item| item.move_spans(moved));
        for Entry { key, value } in self.entries_mut() {
            key.move_spans(moved);
            value.move_spans(moved);
        }
    }

    pub fn items_mut(&mut self) -> &mut [Node] {
        match self {
            Self::List { items, .. } => items.make_mut(),
            _ => &mut [],
        }
    }

    pub fn entries_mut(&mut self) -> &mut [Entry] {
        match self {
            Self::Map { entries, .. } => entries.make_mut(),
            _ => &mut [],
        }
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.entries().iter().position(|entry| is_same_name(entry.name(), name))
    }

    /// The value of this name, even when it is null.
    pub fn get_mut(&mut self, name: &str) -> Option<&mut Node> {
        let position = self.position(name)?;
        Some(&mut self.entries_mut()[position].value)
    }

    /// Does nothing unless this is a mapping.
    pub fn set(&mut self, name: &str, value: Node) {
        match self.position(name) {
            Some(position) => self.entries_mut()[position].replace(value),
            None => self.set_entry(Entry::new(name, value)),
        }
    }

    /// Like [`Node::set`], for a key that has a span of its own.
    pub fn set_entry(&mut self, entry: Entry) {
        match (self.position(entry.name()), self) {
            (Some(position), map) => map.entries_mut()[position] = entry,
            (None, Self::Map { entries, .. }) => entries.push(entry),
            (None, _) => {}
        }
    }

    pub fn remove(&mut self, name: &str) -> Option<Entry> {
        match (self.position(name)?, self) {
            (position, Self::Map { entries, .. }) => Some(entries.remove(position)),
            _ => None,
        }
    }

    /// Offers each item or value, with its key, to `rewrite`, which answers `None` to leave it as it is.
    /// The result is `None` when nothing changed, and then nothing was copied.
    pub fn rewrite_children<E>(
        &self,
        mut rewrite: impl FnMut(Option<&Node>, &Node) -> Result<Option<Node>, E>,
    ) -> Result<Option<Node>, E> {
        let mut copy = None;
        for (position, item) in self.items().iter().enumerate() {
            if let Some(new) = rewrite(None, item)? {
                copy.get_or_insert_with(|| self.clone()).items_mut()[position] = new;
            }
        }
        for (position, entry) in self.entries().iter().enumerate() {
            if let Some(new) = rewrite(Some(&entry.key), &entry.value)? {
                copy.get_or_insert_with(|| self.clone()).entries_mut()[position].replace(new);
            }
        }
        Ok(copy)
    }

    /// Visits what a dotted path leads to, going through every list on the way and at its end.
    pub fn for_each_at(&mut self, path: &str, visit: &mut dyn FnMut(&mut Node)) {
        let (name, rest) = path.split_once('.').unwrap_or((path, ""));
        if self.is_list() {
            self.items_mut().iter_mut().for_each(|item| item.for_each_at(path, visit));
        } else if path.is_empty() {
            visit(self);
        } else if let Some(value) = self.get_mut(name) {
            value.for_each_at(rest, visit);
        }
    }

    /// Every node of it stands at `span`.
    pub fn from_json(value: &Value, span: Span) -> Self {
        match value {
            Value::String(text) => Self::string(text.as_str(), span),
            Value::Array(items) => Self::list(items.iter().map(|item| Self::from_json(item, span)), span),
            Value::Object(map) => {
                Self::map(map.iter().map(|(name, value)| Entry::new(name.as_str(), Self::from_json(value, span))), span)
            }
            _ => Self::plain(value.to_string(), Dialect::Kustomize, span),
        }
    }

    /// Null entries stay. A number that JSON cannot hold becomes null.
    pub fn to_json(&self) -> Value {
        match self {
            Self::Scalar { kind: ScalarKind::Null, .. } => Value::Null,
            Self::Scalar { kind: ScalarKind::String, text, .. } => text.as_str().into(),
            Self::Scalar { kind: ScalarKind::Bool, .. } => self.as_bool().into(),
            Self::Scalar { .. } => self.as_int().map_or_else(|| self.as_float().into(), Value::from),
            Self::List { items, .. } => items.iter().map(Self::to_json).collect(),
            Self::Map { entries, .. } => entries.iter().map(|entry| (entry.name(), entry.value.to_json())).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use serde_json::json;

    use super::*;
    use crate::yaml::node_of;

    #[test]
    fn a_change_leaves_clones_and_siblings_shared() {
        let original = node_of("a: {b: 1}\nc: [x, 1.5, ~]");
        let mut changed = original.clone();
        changed.get_mut("a").unwrap().set("d", Node::plain("true", Dialect::Kustomize, original.span()));
        changed.get_mut("a").unwrap().remove("b");
        assert_eq!(original.to_json(), json!({"a": {"b": 1}, "c": ["x", 1.5, null]}));
        assert_eq!(changed.to_json(), json!({"a": {"d": true}, "c": ["x", 1.5, null]}));
        assert!(std::ptr::eq(original.get("c").unwrap().items(), changed.get("c").unwrap().items()));
        assert_eq!(original.rewrite_children(|_, _| Ok::<_, Infallible>(None)), Ok(None));
    }

    #[test]
    fn a_value_from_elsewhere_takes_its_key_along() {
        let mut node = node_of("a: 1\nb: 2");
        let later = node.get("b").unwrap().clone();
        node.set("a", later.clone());
        assert_eq!(node.entry("a").unwrap().span(), later.span());
    }
}
