//! The `replacements` field: copies a value from one object into fields of others.

use ecow::EcoString;

use super::faults::{self, FIELD, Outcome, PATCH, no_field, refuse};
use super::field_path::{self, Step, Writer};
use super::field_spec::Kinds;
use super::layer::{Layer, State};
use super::resource::{Identity, Resource};
use super::select::{SELECTOR, Selector};
use super::shape::Shape::{Bool, Fields, Int, List, Text};
use super::shape::{KINDS, NAMES, Settings, Shape, Strictness, TEXTS};
use super::{print, text, values};
use crate::source::{Sources, Span};
use crate::support::limits;
use crate::support::wording::counted;
use crate::yaml::{self, Dialect, Node, ScalarKind};

const OPTIONS: Shape = Fields(&[&[("delimiter", Text), ("index", Int), ("encoding", Text), ("create", Bool)]]);
const SOURCE: Shape = Fields(&[KINDS, NAMES, &[("fieldPath", Text), ("options", OPTIONS)]]);
const TARGET: Shape =
    Fields(&[&[("select", SELECTOR), ("reject", List(&SELECTOR)), ("fieldPaths", TEXTS), ("options", OPTIONS)]]);
pub const REPLACEMENT: Shape =
    Fields(&[&[("source", SOURCE), ("sourceValue", Text), ("targets", List(&TARGET)), ("path", Text)]]);

const DEFAULT_PATH: &str = "metadata.name";

impl Layer<'_> {
    pub fn replace(&mut self, entries: &[Node]) -> Outcome {
        for entry in entries {
            let Some(path) = entry.given("path") else {
                self.state.replace(entry)?;
                continue;
            };
            if entry.get("source").is_some() || !entry.each("targets").is_empty() {
                let message = "a replacement has either a `path` or a `source` and `targets`";
                return refuse(&FIELD, entry.span(), message, "start each replacement with `- `");
            }
            let Some(document) = self.document(path)? else { continue };
            for written in if document.is_list() { document.items() } else { std::slice::from_ref(&document) } {
                self.state.replace(&REPLACEMENT.read(written, Strictness::Lenient)?)?;
            }
        }
        Ok(())
    }
}

impl State {
    fn replace(&mut self, replacement: &Node) -> Outcome {
        let value = match (replacement.get("source"), replacement.get("sourceValue"), replacement.get("targets")) {
            (Some(source), None, Some(_)) => self.source_value(source),
            (None, Some(value), Some(_)) => Ok(value.clone()),
            _ => {
                let message = "a replacement needs `targets`, and either a `source` or a `sourceValue`";
                return refuse(&FIELD, replacement.span(), message, "add what is missing");
            }
        };
        let value = match value {
            Ok(value) => Some(value),
            Err(fault) => self.tolerate(Err(fault)).map(|()| None)?,
        };
        for target in replacement.each("targets") {
            let outcome = self.write_target(target, value.as_ref());
            self.tolerate(outcome)?;
        }
        Ok(())
    }

    fn source_value(&self, source: &Node) -> Outcome<Node> {
        let (kinds, name, namespace) = (Kinds::read(source), source.word("name"), source.word("namespace"));
        let is_source = |resource: &Resource| {
            resource.identities().any(|Identity { kind, name: found, scope }| {
                kinds.includes(resource.group_and_version(), kind)
                    && (name.is_empty() || found == name)
                    && (namespace.is_empty() || scope == namespace)
            })
        };
        let mut found =
            if name.is_empty() { self.resources.positions() } else { self.resources.named(name, None).collect() };
        found.retain(|&position| is_source(&self.resources[position]));
        let wanted =
            || format!("{} {name}", if kinds.kind.is_empty() { "object" } else { &kinds.kind }).trim().to_owned();
        let span = source.get("name").unwrap_or(source).span();
        let resource = match found[..] {
            [only] => &self.resources[only],
            [] => return Err(self.resources.absent(&kinds.kind, name, &wanted(), span).into()),
            _ => return Err(self.resources.ambiguous(&found, &wanted(), span).into()),
        };
        let path = source.given("fieldPath").and_then(Node::text).unwrap_or(DEFAULT_PATH);
        let is_filled =
            |it: &&Node| !it.is_null() && (it.text().is_some() || it.items().len() + it.entries().len() > 0);
        let Some(value) = field_path::read(&resource.node, &field_path::parse(path)).filter(is_filled) else {
            return no_field(resource, path, source.get("fieldPath").unwrap_or(source).span(), "correct the path");
        };
        let Some((delimiter, index, options)) = delimiter_of(source) else { return Ok(value.clone()) };
        let parts: Vec<&str> = scalar_text(value, options)?.split(delimiter).collect();
        match usize::try_from(index).ok().and_then(|index| parts.get(index)) {
            Some(part) => Ok(Node::string(*part, value.span())),
            None => {
                let message = format!("the index is {index}, but {path} splits into {}", counted(parts.len(), "part"));
                refuse(&PATCH, options, message, "count the parts from 0")
            }
        }
    }

    /// When the value lies in a gap, so do the targets: their placeholders would pass for faults.
    fn write_target(&mut self, target: &Node, value: Option<&Node>) -> Outcome {
        let Some(select) = target.get("select") else {
            return refuse(&FIELD, target.span(), "this target has no `select`", "say which objects it is for");
        };
        let selector = Selector::read(select)?;
        let rejected = target.each("reject").iter().map(Selector::read).collect::<Outcome<Vec<_>>>()?;
        let default = [Node::string(DEFAULT_PATH, target.span())];
        let paths = Some(target.each("fieldPaths")).filter(|paths| !paths.is_empty()).unwrap_or(&default);
        for position in selector.candidates(&self.resources) {
            let resource = &self.resources[position];
            if !selector.matches_an_identity(resource)
                || !selector.matches_metadata(resource)?
                || rejected.iter().try_fold(false, |any, it| Outcome::Ok(any || it.rejects(resource)?))?
            {
                continue;
            }
            let Some(value) = value else {
                self.resources.remove(position);
                continue;
            };
            for path in paths {
                self.resources.rewrite(position, |resource| write_path(resource, path, target, value).map(Some))?;
            }
        }
        Ok(())
    }
}

fn delimiter_of(holder: &Node) -> Option<(&str, i64, Span)> {
    let options = holder.get("options")?;
    let index = options.get("index").and_then(Node::as_int).unwrap_or_default();
    Some((options.given("delimiter")?.text()?, index, options.span()))
}

fn scalar_text(node: &Node, options: Span) -> Outcome<&str> {
    let message = || format!("a delimiter cannot split {}", node.type_name());
    node.text().map_or_else(|| refuse(&PATCH, options, message(), "point at a single value"), Ok)
}

fn write_path(resource: &Resource, path: &Node, target: &Node, value: &Node) -> Outcome<Node> {
    let (written, span) = (path.text().unwrap_or_default(), path.span());
    let (steps, creates) = (field_path::parse(written), target.get("options").is_some_and(|it| it.flag("create")));
    if steps.len() > limits::NESTING {
        return faults::past_limit(span, "this path is too deep".into());
    }
    let mut is_growing = value.text().is_none();
    let mut write = |old: Option<&Node>, rest: &[Step]| match (old, delimiter_of(target)) {
        (Some(old), _) if !rest.is_empty() => {
            is_growing = true;
            write_inside(old, rest, creates, value, span)
        }
        (_, None) => Ok(Some(written_to(old, value, span))),
        (_, Some((delimiter, index, options))) => {
            let mut parts: Vec<&str> = old.map_or(Ok(""), |old| scalar_text(old, options))?.split(delimiter).collect();
            let part = value.text().unwrap_or_default();
            match usize::try_from(index) {
                Ok(index) if index < parts.len() => parts[index] = part,
                Ok(_) => parts.push(part),
                Err(_) => parts.insert(0, part),
            }
            let joined = Node::string(parts.join(delimiter), span);
            values::check_size(&joined, span)?;
            Ok(Some(written_to(old, &joined, span)))
        }
    };
    match (Writer { creates, span, write: &mut write }).rewrite(Some(&resource.node), &steps)? {
        Some(object) if is_growing => values::check_size(&object, span).map(|()| object),
        Some(object) => Ok(object),
        None if creates => no_field(resource, written, span, "correct the path; nothing can be created below a null"),
        None => no_field(resource, written, span, "correct the path, narrow `select`, or set `options.create`"),
    }
}

/// A scalar gets the new text and keeps its type, which may no longer fit. A new one gets the type of its text.
fn written_to(old: Option<&Node>, value: &Node, span: Span) -> Node {
    let text = EcoString::from(value.text().unwrap_or_default());
    match (old, value) {
        (Some(&Node::Scalar { kind, plain, .. }), _) if plain || kind == ScalarKind::String => {
            let plain = plain && yaml::respell_timestamp(&text).is_none();
            Node::Scalar { span, kind, plain: plain || kind != ScalarKind::String, text }
        }
        (Some(Node::Scalar { .. }), _) | (None, Node::Scalar { .. }) => {
            let kind = Dialect::Kustomize.resolve(&text);
            Node::Scalar { span, kind, plain: kind == ScalarKind::String, text }
        }
        _ => {
            let mut copy = value.clone();
            *copy.span_mut() = span;
            copy
        }
    }
}

/// The path goes on inside a string that holds JSON or YAML.
fn write_inside(holder: &Node, steps: &[Step], creates: bool, value: &Node, span: Span) -> Outcome<Option<Node>> {
    let original = holder.text().unwrap_or_default();
    let parsed = text::parse_file(Sources::default().add_text("", original), Dialect::Kustomize);
    let Some(document) = parsed.documents.first().filter(|_| parsed.error.is_none()) else { return Ok(None) };
    // Scalars are changed where they stand, which keeps comments and quotes.
    let mut splices = Some(Vec::new());
    let mut write = |old: Option<&Node>, rest: &[Step]| {
        let new = written_to(old, value, span);
        match (old, &mut splices) {
            (Some(Node::Scalar { span, .. }), Some(splices)) => splices.push((span.range(), new.clone())),
            _ => splices = None,
        }
        Ok(rest.is_empty().then_some(new))
    };
    let Some(changed) = (Writer { creates, span, write: &mut write }).rewrite(Some(document), steps)? else {
        return Ok(None);
    };
    values::check_size(&changed, span)?;
    let mut text = String::new();
    if original.trim_start().starts_with(['{', '[']) {
        text = print::go_json(&changed, original.contains('\n') && original.contains("  "));
    } else if let Some(splices) = splices.filter(|all| all.is_sorted_by(|left, right| left.0.end <= right.0.start)) {
        text.push_str(original);
        for (range, new) in splices.into_iter().rev() {
            text.replace_range(range.clone(), &respelled(&original[range], &new));
        }
    } else {
        yaml::emit(&changed, &mut text);
    }
    Ok(Some(Node::string(text.trim(), span)))
}

/// `new` in the quotes that `old` was written in.
fn respelled(old: &str, new: &Node) -> String {
    let text = new.text().unwrap_or_default();
    match old.chars().next() {
        Some('\'') if !text.contains('\n') => format!("'{}'", text.replace('\'', "''")),
        first if first == Some('"') || new.as_str().is_some_and(yaml::needs_quotes) => new.to_json().to_string(),
        _ => text.to_owned(),
    }
}
