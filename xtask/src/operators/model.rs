//! What the catalog keeps of a custom resource.

pub struct Kind {
    pub group: String,
    pub version: String,
    pub name: String,
    pub is_namespaced: bool,
    pub spec: Type,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Any,
    String,
    Bool,
    Integer,
    Number,
    IntOrString,
    Enum(Vec<String>),
    List(Box<Type>),
    Map(Box<Type>),
    Struct(Vec<Field>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: String,
    pub is_required: bool,
    pub of_type: Type,
}

pub fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}
