//! Typed values from a tree. A field of the wrong type is left out, so that one fault does not lose the object.
//! So is a list of more than [`limits::LIST_ITEMS`].

use std::fmt;

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Visitor};

use super::{Entry, Node, ScalarKind};
use crate::support::limits;

/// Each skipped value costs another pass, so an object with more is given up.
const MOST_SKIPPED: usize = 32;

pub struct Decoded<T> {
    pub value: T,
    /// Some values did not fit their field, and `value` lacks them.
    pub is_lossy: bool,
}

/// List items keep their positions: a null or skipped one becomes the empty value, as it does in Go.
/// The root's `apiVersion` and `kind` are not read, so one type serves all versions of a kind.
pub fn decode<T: DeserializeOwned>(root: &Node) -> Option<Decoded<T>> {
    let mut skipped = Vec::new();
    while skipped.len() <= MOST_SKIPPED {
        match T::deserialize(Deserializer { node: Some(root), skipped: &skipped, is_root: true }) {
            Ok(value) => return Some(Decoded { value, is_lossy: !skipped.is_empty() }),
            Err(Mismatch(culprit)) => skipped.push(culprit?),
        }
    }
    None
}

/// The address of the innermost node that failed and has not been skipped yet.
#[derive(Debug)]
struct Mismatch(Option<usize>);

impl fmt::Display for Mismatch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a value does not fit its field")
    }
}

impl std::error::Error for Mismatch {}

impl de::Error for Mismatch {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self(None)
    }
}

fn address(node: &Node) -> usize {
    std::ptr::from_ref(node).addr()
}

/// The only deserializer type: each further one would compile every Kubernetes type again.
#[derive(Clone, Copy)]
struct Deserializer<'a> {
    /// `None` gives the empty value of whatever is asked for.
    node: Option<&'a Node>,
    skipped: &'a [usize],
    is_root: bool,
}

impl<'a> Deserializer<'a> {
    fn child(self, node: &'a Node) -> Self {
        let is_usable = !node.is_null() && !self.skipped.contains(&address(node));
        Self { node: is_usable.then_some(node), is_root: false, ..self }
    }

    fn blame(self, mismatch: Mismatch) -> Mismatch {
        Mismatch(mismatch.0.or(self.node.map(address)))
    }

    fn scalar<T: Default>(self, read: fn(&'a Node) -> Option<T>) -> Result<T, Mismatch> {
        self.node.map_or(Some(T::default()), read).ok_or(Mismatch(None))
    }

    fn children<T>(
        self,
        fits: fn(&Node) -> bool,
        read: fn(&Node) -> &[T],
    ) -> Result<std::slice::Iter<'a, T>, Mismatch> {
        match self.node {
            Some(node) if !fits(node) => Err(Mismatch(None)),
            node => Ok(node.map(read).unwrap_or_default().iter()),
        }
    }
}

macro_rules! forward {
    ($target:ident: $($method:ident)*) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
            self.$target(visitor)
        }
    )*};
}

impl<'a> de::Deserializer<'a> for Deserializer<'a> {
    type Error = Mismatch;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        let Some(node) = self.node else { return visitor.visit_unit() };
        match node.scalar_kind() {
            None if node.is_map() => self.deserialize_map(visitor),
            None => self.deserialize_seq(visitor),
            Some(ScalarKind::Null) => visitor.visit_unit(),
            Some(ScalarKind::Bool) => self.deserialize_bool(visitor),
            Some(ScalarKind::String) => self.deserialize_str(visitor),
            Some(ScalarKind::Int | ScalarKind::Float) => match node.as_int() {
                Some(int) => visitor.visit_i64(int),
                None => self.deserialize_f64(visitor),
            },
        }
    }

    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_bool(self.scalar(Node::as_bool)?)
    }

    fn deserialize_i64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_i64(self.scalar(Node::as_int)?)
    }

    fn deserialize_f64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_f64(self.scalar(Node::as_float)?)
    }

    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_borrowed_str(self.scalar(Node::as_str)?)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        if self.node.is_some() { visitor.visit_some(self) } else { visitor.visit_none() }
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        let is_usable = |node: &Node| node.is_list() && node.items().len() <= limits::LIST_ITEMS;
        visitor.visit_seq(Items { parent: self, rest: self.children(is_usable, Node::items)? })
    }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_map(Entries { parent: self, rest: self.children(Node::is_map, Node::entries)?, value: self })
    }

    fn deserialize_struct<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Mismatch> {
        self.deserialize_map(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_unit()
    }

    forward!(deserialize_i64: deserialize_i32 deserialize_u16 deserialize_u32 deserialize_u64);
    forward!(deserialize_str: deserialize_string deserialize_identifier);

    serde::forward_to_deserialize_any! {
        <V: Visitor<'a>>
        i8 i16 u8 f32 char bytes byte_buf unit unit_struct tuple tuple_struct enum
    }
}

struct Items<'a> {
    parent: Deserializer<'a>,
    rest: std::slice::Iter<'a, Node>,
}

impl<'a> de::SeqAccess<'a> for Items<'a> {
    type Error = Mismatch;

    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, Mismatch> {
        let Some(item) = self.rest.next().map(|node| self.parent.child(node)) else { return Ok(None) };
        seed.deserialize(item).map(Some).map_err(|mismatch| item.blame(mismatch))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.rest.len())
    }
}

struct Entries<'a> {
    parent: Deserializer<'a>,
    rest: std::slice::Iter<'a, Entry>,
    value: Deserializer<'a>,
}

impl<'a> Entries<'a> {
    fn advance(&mut self) -> Option<&'a str> {
        self.rest.find_map(|entry| {
            self.value = self.parent.child(&entry.value);
            let is_type_meta = self.parent.is_root && matches!(entry.name(), "apiVersion" | "kind");
            (self.value.node.is_some() && !is_type_meta).then(|| entry.name())
        })
    }
}

impl<'a> de::MapAccess<'a> for Entries<'a> {
    type Error = Mismatch;

    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, Mismatch> {
        self.advance().map(|name| seed.deserialize(BorrowedStrDeserializer::new(name))).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value, Mismatch> {
        seed.deserialize(self.value).map_err(|mismatch| self.value.blame(mismatch))
    }
}

#[cfg(test)]
mod tests {
    use k8s_openapi::api::core::v1::Container;

    use super::*;
    use crate::yaml::node_of;

    #[test]
    fn a_wrong_value_is_skipped_and_its_siblings_keep_their_places() {
        let text = "name: web\ntty: 3\nargs: [a, 7, ~, d]\nports: [{containerPort: 1e1}]";
        let Decoded { value, is_lossy } = decode::<Container>(&node_of(text)).unwrap();
        assert!(is_lossy);
        assert_eq!((value.name.as_str(), value.tty), ("web", None));
        assert_eq!(value.args.unwrap(), ["a", "", "", "d"]);
        assert_eq!(value.ports.unwrap()[0].container_port, 10);
    }

    #[test]
    fn null_entries_are_absent_and_no_loss() {
        let decoded = decode::<Container>(&node_of("name: web\nresources:\nimage: ~")).unwrap();
        assert!(!decoded.is_lossy);
        assert_eq!(decoded.value, Container { name: "web".into(), ..Container::default() });
    }
}
