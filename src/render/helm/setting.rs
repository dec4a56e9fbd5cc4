//! `--set` and `--set-string`.

use std::iter::Peekable;
use std::str::Chars;

use super::release::{Release, Setting};
use crate::render::template::{Data, Machine, Map, Value};
use crate::source::{Author, Doubt, Span, Written};
use crate::yaml::{Entry, Node};

/// Helm's own bounds.
const LARGEST_INDEX: usize = 65_536;
const DEEPEST_PATH: usize = 30;

enum Given {
    One(String),
    List(Vec<String>),
}

enum Step {
    Key(String),
    Index(usize),
}

/// Fails with the cause, which holds no value. `chart` stands for the command line.
pub fn apply(
    setting: &Setting,
    values: &Map,
    chart: Span,
    release: &Release,
    machine: &mut Machine,
) -> Result<(), String> {
    let author = if setting.span.is_some() { Author::User } else { Author::CommandLine };
    let written = Written { key: None, value: setting.span.unwrap_or(chart), author };
    let mut rest = setting.assignment.chars().peekable();
    while rest.peek().is_some() {
        let path = read_path(&mut rest)?;
        let origin = machine.record(written);
        let scalar = |text: String| {
            let doubt = if release.is_unknown(&text) { Doubt::UNKNOWN } else { Doubt::NONE };
            Value { data: typed(text, setting.is_text), origin, doubt }
        };
        let value = match read_value(&mut rest)? {
            Given::One(text) => scalar(text),
            Given::List(items) => Value { origin, ..Value::list(items.into_iter().map(scalar).collect()) },
        };
        put(Some(values.clone().into()), &path, value, machine)?;
    }
    Ok(())
}

/// The keys that it sets, as documents with empty values.
pub fn outlines(setting: &Setting, chart: Span) -> Vec<Node> {
    let (span, mut rest) = (setting.span.unwrap_or(chart), setting.assignment.chars().peekable());
    let around = |inner: Node, step: &Step| match step {
        Step::Key(key) => Node::map([Entry::new(key.as_str(), inner)], span),
        Step::Index(_) => Node::list([inner], span),
    };
    let mut documents = Vec::new();
    while let (Ok(path), Ok(_)) = (read_path(&mut rest), read_value(&mut rest)) {
        documents.push(path.iter().rev().fold(Node::string("", span), around));
    }
    documents
}

fn read_value(rest: &mut Peekable<Chars>) -> Result<Given, String> {
    if rest.next_if_eq(&'{').is_none() {
        return Ok(Given::One(read_until(rest, ",").0));
    }
    let mut items = Vec::new();
    loop {
        let (item, stop) = read_until(rest, ",}");
        items.push(item);
        match stop {
            Some('}') => break,
            Some(_) => {}
            None => return Err("a list must end with `}`".into()),
        }
    }
    rest.next_if_eq(&',');
    Ok(Given::List(items))
}

/// The text, and the sign that ended it. A backslash takes the next character as it is.
fn read_until(rest: &mut Peekable<Chars>, stops: &str) -> (String, Option<char>) {
    let mut text = String::new();
    while let Some(character) = rest.next() {
        match character {
            '\\' => text.extend(rest.next()),
            _ if stops.contains(character) => return (text, Some(character)),
            _ => text.push(character),
        }
    }
    (text, None)
}

fn read_path(rest: &mut Peekable<Chars>) -> Result<Vec<Step>, String> {
    let mut path = Vec::new();
    while path.len() <= DEEPEST_PATH {
        let (key, stop) = read_until(rest, "=[,.");
        if !key.is_empty() || !matches!(path.last(), Some(Step::Index(_))) {
            path.push(Step::Key(key));
        }
        match stop {
            Some('=') => return Ok(path),
            Some('.') => {}
            Some('[') => match read_until(rest, "]").0.parse() {
                Ok(index @ ..=LARGEST_INDEX) => path.push(Step::Index(index)),
                _ => return Err(format!("an index must be a number from 0 to {LARGEST_INDEX}")),
            },
            _ => return Err("a key has no value; write KEY=VALUE, and `\\,` for a comma in a value".into()),
        }
    }
    Err(format!("a key has more than {DEEPEST_PATH} parts"))
}

/// A fraction stays text, and so does a number that starts with a zero.
fn typed(text: String, is_text: bool) -> Data {
    match text.to_ascii_lowercase().as_str() {
        _ if is_text => Data::Text(text.into()),
        word @ ("true" | "false") => Data::Bool(word == "true"),
        "null" => Data::Nil,
        word => word
            .parse()
            .ok()
            .filter(|_| word == "0" || !word.starts_with('0'))
            .map_or_else(|| Data::Text(text.into()), Data::Long),
    }
}

/// Returns `holder` with the value in it.
fn put(holder: Option<Value>, path: &[Step], value: Value, machine: &mut Machine) -> Result<Value, String> {
    let holder = holder.filter(|holder| !holder.is_nil());
    match path {
        [] => Ok(value),
        [Step::Key(key), rest @ ..] => {
            let holder = holder.unwrap_or_else(|| value.with(Data::Map(Map::default())));
            let map = holder.as_map().ok_or_else(|| format!("`{key}` is put into a value that is no mapping"))?;
            map.set(key.as_str(), put(map.get(key), rest, value, machine)?);
            Ok(holder)
        }
        [Step::Index(index), rest @ ..] => {
            let holder = holder.unwrap_or_else(|| value.with(Value::list(Vec::new()).data));
            let mut items = holder.as_list().ok_or("an index is put on a value that is no list")?.to_vec();
            items.resize(items.len().max(index + 1), Data::Nil.into());
            machine.budget.allocate_items(items.len()).map_err(|failure| failure.message)?;
            items[*index] = put(Some(items[*index].clone()), rest, value, machine)?;
            Ok(holder.with(Value::list(items).data))
        }
    }
}
