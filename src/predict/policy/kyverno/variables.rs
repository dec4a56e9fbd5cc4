//! Fills in `{{ variables }}` and `$(references)`.

use ecow::EcoString;

use super::jmespath::{Context, search};
use super::values::{error, known, unknown};
use crate::schema::cel::Outcome;
use crate::yaml::{Entry, Node};

/// A value may hold further variables, and even its own.
const MOST_ROUNDS: usize = 16;

pub fn substitute(tree: &Node, context: &mut Context) -> Outcome<Node> {
    Ok(rewrite(tree, tree, &mut Vec::new(), context)?.unwrap_or_else(|| tree.clone()))
}

/// `None` if it holds no variable. `path` leads from `root` to `node`.
fn rewrite(node: &Node, root: &Node, path: &mut Vec<EcoString>, context: &mut Context) -> Outcome<Option<Node>> {
    if let Some(text) = node.as_str() {
        let resolved = text.contains("$(").then(|| with_references(text, root, path)).transpose()?;
        return match resolved.as_deref().unwrap_or(text) {
            text if text.contains("{{") => with_variables(&Node::string(text, node.span()), context).map(Some),
            _ => Ok(resolved.map(|text| Node::string(text, node.span()))),
        };
    }
    let mut position = 0;
    let mut rewritten = node.rewrite_children(|key, child| {
        path.push(key.and_then(Node::text).map_or_else(|| ecow::eco_format!("{position}"), EcoString::from));
        position += 1;
        let new = rewrite(child, root, path, context);
        path.pop();
        new
    })?;
    for (position, Entry { key, .. }) in node.entries().iter().enumerate() {
        if key.text().is_some_and(|name| name.contains("{{")) {
            let name = with_variables(key, context)?;
            let Some(name) = known(&name)?.as_str() else { return error("a variable in a key is no string") };
            rewritten.get_or_insert_with(|| node.clone()).entries_mut()[position].key = Node::string(name, key.span());
        }
    }
    Ok(rewritten)
}

/// The innermost variables of a text, as ranges with their braces. One may hold single braces, as in `{a: b}`.
fn variables_in(text: &str) -> Vec<std::ops::Range<usize>> {
    let (mut found, mut from) = (Vec::new(), 0);
    while let Some(start) = text[from..].find("{{").map(|offset| from + offset) {
        let end = end_of_variable(text.as_bytes(), start + 2).filter(|_| !text[..start].ends_with('\\'));
        found.extend(end.map(|end| start..end));
        from = end.unwrap_or(start + 1);
    }
    found
}

fn end_of_variable(bytes: &[u8], mut position: usize) -> Option<usize> {
    let mut is_in_braces = false;
    loop {
        match bytes.get(position)? {
            b'{' if is_in_braces => return None,
            b'{' => is_in_braces = true,
            b'}' if is_in_braces => is_in_braces = false,
            b'}' => return (bytes.get(position + 1) == Some(&b'}')).then_some(position + 2),
            _ => {}
        }
        position += 1;
    }
}

/// A text that is one variable becomes its value, of whatever type.
fn with_variables(written: &Node, context: &mut Context) -> Outcome<Node> {
    let mut text = written.text().unwrap_or_default().to_owned();
    for _ in 0..MOST_ROUNDS {
        let (variables, mut filled, mut end, mut is_shallow) = (variables_in(&text), String::new(), 0, false);
        for range in &variables {
            let query = text[range.start + 2..range.end - 2].trim();
            is_shallow = query.starts_with('-');
            let value = search(query.trim_start_matches('-'), context)?;
            if range.len() == text.len() {
                return context.charge_tree(&value).map(|()| value);
            }
            filled += &text[end..range.start];
            filled += &known(&value)?.as_str().map_or_else(|| context.json_of(&value), |text| Ok(text.into()))?;
            context.charge_bytes(value.text().map_or(0, str::len))?;
            end = range.end;
        }
        text = filled + &text[end..];
        if variables.is_empty() || is_shallow {
            return Ok(Node::string(text.replace("\\{{", "{{"), written.span()));
        }
    }
    unknown("its variables do not come to an end")
}

/// A reference such as `$(<=./../limit)` is another value of the same pattern, with an operator before it.
fn with_references(text: &str, root: &Node, path: &[EcoString]) -> Outcome<String> {
    let (mut filled, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("$(") {
        let word = after.split(' ').next().unwrap_or_default();
        match (before.strip_suffix('\\'), word.rfind(')')) {
            (None, Some(end)) => {
                let (operator, target) = word[..end].split_at(word.find(|sign| !"<>=!".contains(sign)).unwrap_or(0));
                let value = follow(target, root, path).and_then(Node::text);
                let Some(value) = value else { return unknown("a `$(...)` in it names no value of its pattern") };
                filled.extend([before, operator, value]);
                rest = &after[end + 1..];
            }
            (unescaped, _) => {
                filled.extend([unescaped.unwrap_or(before), "$("]);
                rest = after;
            }
        }
    }
    Ok(filled + rest)
}

fn follow<'n>(target: &str, root: &'n Node, from: &[EcoString]) -> Option<&'n Node> {
    let mut steps: Vec<&str> = from.iter().map(EcoString::as_str).filter(|_| !target.starts_with('/')).collect();
    for step in target.split('/') {
        match step {
            "" | "." => {}
            ".." => drop(steps.pop()),
            _ => steps.push(step),
        }
    }
    steps.into_iter().try_fold(root, |node, step| {
        let is_named = |entry: &&Entry| {
            let anchored = entry.name().strip_suffix(')').and_then(|name| name.split_once('('));
            entry.name() == step || anchored.is_some_and(|(_, name)| name == step)
        };
        node.entries()
            .iter()
            .find(is_named)
            .map(|entry| &entry.value)
            .or_else(|| node.items().get(step.parse::<usize>().ok()?))
    })
}
