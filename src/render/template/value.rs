//! What a template computes with. The variants follow Go's types, as far as a template can tell them apart.

use std::any::Any;
use std::cell::{Cell, Ref, RefCell, RefMut};
use std::collections::BTreeMap;
use std::rc::Rc;

use ecow::EcoString;

use super::budget::Budget;
use super::failure::Outcome;
use super::machine::Machine;
use super::text::Text;
use crate::source::{Doubt, Origin};
use crate::support::limits;
use crate::yaml::shared_text;

#[derive(Clone, Default)]
pub struct Value {
    pub data: Data,
    pub origin: Origin,
    pub doubt: Doubt,
}

#[derive(Clone, Default)]
pub enum Data {
    /// A nil that went through a pipeline. Its fields are nil too, and it passes for a map.
    #[default]
    Absent,
    /// A nil straight from a map or a list. Asking for a field of it fails.
    Nil,
    Bool(bool),
    Int(i64),
    /// Go's `int64`, which a function that wants an `int` refuses.
    Long(i64),
    Float(f64),
    Text(EcoString),
    Marked(Rc<Text>),
    /// A string that is not UTF-8, as it prints and as it is.
    Binary(Rc<(String, Vec<u8>)>),
    List(Rc<List>),
    Map(Map),
    Object(Rc<dyn Object>),
}

pub struct List {
    pub items: Vec<Value>,
    pub type_name: &'static str,
    /// Go's nil slice, which is `null` in JSON.
    pub is_nil: bool,
}

/// What is printed for a value that is not known.
pub const STAND_IN_TEXT: &str = "unknown";
pub const ANY_LIST: &str = "[]interface {}";
pub const STRING_LIST: &str = "[]string";

/// Clones are the same map, so `set` on one shows in all.
#[derive(Clone, Default)]
pub struct Map {
    table: Rc<Table>,
    kind: MapKind,
}

#[derive(Default)]
struct Table {
    entries: RefCell<BTreeMap<EcoString, Value>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum MapKind {
    #[default]
    Plain,
    /// Helm's own name for a plain map, with a few methods.
    Values,
    /// A missing key gives the empty string.
    Strings,
}

/// A Go value with methods.
pub trait Object: Any {
    fn type_name(&self) -> &'static str;

    /// As `kindOf` says it.
    fn kind(&self) -> &'static str {
        "struct"
    }

    /// A field, or the result of a method. `None` if it has neither of this name.
    fn member(&self, name: &str, arguments: &[Value], machine: &mut Machine) -> Option<Outcome<Value>>;

    /// The map, list or scalar that it is to `range` and `len`.
    fn plain(&self) -> Value;

    /// What JSON and YAML hold of it.
    fn serialized(&self) -> Value {
        self.plain()
    }

    /// What Go prints, if that is not the same as for the plain form.
    fn printed(&self) -> Option<Value> {
        None
    }
}

impl Map {
    pub fn of<K: Into<EcoString>>(entries: impl IntoIterator<Item = (K, Value)>) -> Self {
        let entries = RefCell::new(entries.into_iter().map(|(key, value)| (key.into(), value)).collect());
        Self { table: Rc::new(Table { entries }), kind: MapKind::Plain }
    }

    pub fn kind(&self) -> MapKind {
        self.kind
    }

    /// The same map under another type.
    pub fn seen_as(self, kind: MapKind) -> Self {
        Self { kind, ..self }
    }

    pub fn entries(&self) -> Ref<'_, BTreeMap<EcoString, Value>> {
        self.table.entries.borrow()
    }

    pub fn entries_mut(&self) -> RefMut<'_, BTreeMap<EcoString, Value>> {
        self.table.entries.borrow_mut()
    }

    /// For a loop that may change the map.
    pub fn snapshot(&self) -> Vec<(EcoString, Value)> {
        self.entries().iter().map(|(key, value)| (key.clone(), value.clone())).collect()
    }

    pub fn get(&self, key: &str) -> Option<Value> {
        self.entries().get(key).cloned()
    }

    pub fn set(&self, key: impl Into<EcoString>, value: Value) {
        self.entries_mut().insert(key.into(), value);
    }

    pub fn is_same(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.table, &other.table)
    }
}

/// A loop can nest values deeper than the stack could free them. Those are left to the system.
fn free<T>(contents: T) {
    thread_local!(static DEPTH: Cell<usize> = const { Cell::new(0) });
    let depth = DEPTH.get();
    if depth > 2 * limits::NESTING {
        return std::mem::forget(contents);
    }
    DEPTH.set(depth + 1);
    drop(contents);
    DEPTH.set(depth);
}

impl Drop for Table {
    fn drop(&mut self) {
        free(self.entries.take());
    }
}

impl Drop for List {
    fn drop(&mut self) {
        free(std::mem::take(&mut self.items));
    }
}

impl Value {
    /// Of any type: its fields are unknown too, and so is what a function that cannot take it gives.
    pub fn unknown() -> Self {
        Self::default().doubted(Doubt::UNKNOWN)
    }

    pub fn list(items: Vec<Self>) -> Self {
        Self::typed_list(ANY_LIST, items)
    }

    pub fn typed_list(type_name: &'static str, items: Vec<Self>) -> Self {
        Data::List(Rc::new(List { items, type_name, is_nil: false })).into()
    }

    /// A list that Go starts as nil and appends to.
    pub fn list_or_nil(type_name: &'static str, items: Vec<Self>) -> Self {
        Data::List(Rc::new(List { is_nil: items.is_empty(), items, type_name })).into()
    }

    pub fn strings<T: Into<Self>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::typed_list(STRING_LIST, items.into_iter().map(Into::into).collect())
    }

    pub fn object(object: impl Object) -> Self {
        Data::Object(Rc::new(object)).into()
    }

    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        String::from_utf8(bytes).map(Self::from).unwrap_or_else(|error| {
            let bytes = error.into_bytes();
            Data::Binary(Rc::new((String::from_utf8_lossy(&bytes).into_owned(), bytes))).into()
        })
    }

    pub fn doubted(mut self, doubt: Doubt) -> Self {
        self.doubt |= doubt;
        self
    }

    /// Other data from the same place.
    pub fn with(&self, data: Data) -> Self {
        Self { data, origin: self.origin, doubt: self.doubt }
    }

    pub fn is_nil(&self) -> bool {
        matches!(self.data, Data::Absent | Data::Nil)
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.data {
            Data::Text(text) => Some(text),
            Data::Marked(text) => Some(&text.string),
            Data::Binary(binary) => Some(&binary.0),
            _ => None,
        }
    }

    /// For an argument that the signature says is a string.
    pub fn str(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    pub fn bytes(&self) -> &[u8] {
        if let Data::Binary(binary) = &self.data { &binary.1 } else { self.str().as_bytes() }
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Data::Int(int) | Data::Long(int) = self.data { Some(int) } else { None }
    }

    pub fn as_map(&self) -> Option<&Map> {
        if let Data::Map(map) = &self.data { Some(map) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Self]> {
        if let Data::List(list) = &self.data { Some(&list.items) } else { None }
    }

    pub fn downcast<T: Object>(&self) -> Option<&T> {
        let Data::Object(object) = &self.data else { return None };
        (&**object as &dyn Any).downcast_ref()
    }

    /// An object that is a map or a list, as that.
    pub fn unwrapped(&self) -> Self {
        match &self.data {
            Data::Object(object) if matches!(object.kind(), "map" | "slice") => object.plain().doubted(self.doubt),
            _ => self.clone(),
        }
    }

    pub fn is_true(&self) -> bool {
        match &self.data {
            Data::Absent | Data::Nil => false,
            Data::Bool(value) => *value,
            Data::Int(int) | Data::Long(int) => *int != 0,
            Data::Float(float) => *float != 0.0,
            Data::Text(_) | Data::Marked(_) | Data::Binary(_) => !self.str().is_empty(),
            Data::List(list) => !list.items.is_empty(),
            Data::Map(map) => !map.entries().is_empty(),
            Data::Object(object) => matches!(object.kind(), "struct" | "ptr") || object.plain().is_true(),
        }
    }

    pub fn type_name(&self) -> &'static str {
        match &self.data {
            Data::Absent | Data::Nil => "<nil>",
            Data::List(list) => list.type_name,
            Data::Map(map) => match map.kind() {
                MapKind::Plain => "map[string]interface {}",
                MapKind::Values => "common.Values",
                MapKind::Strings => "map[string]string",
            },
            Data::Object(object) => object.type_name(),
            _ => self.kind(),
        }
    }

    pub fn kind(&self) -> &'static str {
        match &self.data {
            Data::Absent | Data::Nil => "invalid",
            Data::Bool(_) => "bool",
            Data::Int(_) => "int",
            Data::Long(_) => "int64",
            Data::Float(_) => "float64",
            Data::Text(_) | Data::Marked(_) | Data::Binary(_) => "string",
            Data::List(_) => "slice",
            Data::Map(_) => "map",
            Data::Object(object) => object.kind(),
        }
    }

    pub fn deep_copy(&self, budget: &Budget, depth: usize) -> Outcome<Self> {
        match &self.data {
            Data::Map(map) => {
                let (depth, entries) = (budget.descend(depth)?, map.entries());
                budget.allocate_items(entries.len() + 8)?;
                let mut copied = entries.clone();
                for value in copied.values_mut().filter(|value| matches!(value.data, Data::Map(_) | Data::List(_))) {
                    *value = value.deep_copy(budget, depth)?;
                }
                Ok(self.with(Data::Map(Map { table: Rc::new(Table { entries: copied.into() }), kind: map.kind })))
            }
            Data::List(list) if !list.items.is_empty() => {
                let depth = budget.descend(depth)?;
                budget.allocate_items(list.items.len())?;
                let items = list.items.iter().map(|item| item.deep_copy(budget, depth)).collect::<Outcome<_>>()?;
                Ok(self.with(Self::typed_list(list.type_name, items).data))
            }
            _ => Ok(self.clone()),
        }
    }
}

macro_rules! value_from {
    ($($type:ty => $convert:expr),* $(,)?) => {
        $(impl From<$type> for Value {
            fn from(from: $type) -> Self {
                Self { data: $convert(from), origin: Origin::NONE, doubt: Doubt::NONE }
            }
        })*
    };
}

value_from! {
    Data => std::convert::identity,
    bool => Data::Bool,
    f64 => Data::Float,
    Map => Data::Map,
    EcoString => Data::Text,
    &str => |text: &str| Data::Text(shared_text(text)),
    String => |text: String| Data::Text(shared_text(&text)),
}

impl From<Text> for Value {
    fn from(text: Text) -> Self {
        Self { doubt: text.doubt(), data: Data::Marked(Rc::new(text)), origin: Origin::NONE }
    }
}
