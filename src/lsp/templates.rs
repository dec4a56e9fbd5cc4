//! What stands under the cursor in a chart: a key of `.Values`, or the name of a helper.

use std::sync::LazyLock;

use regex::Regex;

use super::cursor::{Cursor, Step, find_steps};
use super::links::{Destination, Link};
use crate::fleet::Unit;
use crate::render::helm::FinalValues;

static HELPER: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"\b(include|template|define|block)\s+"([^"\n]+)""#).ok());

fn releases<'a>(cursor: &Cursor<'a>) -> impl Iterator<Item = (&'a Unit, &'a FinalValues)> + use<'a> {
    let units = cursor.analysis.inputs.members().map(|member| member.unit);
    units.flat_map(|unit| unit.values.iter().map(move |values| (unit, values.as_ref())))
}

fn has_template(values: &FinalValues, cursor: &Cursor) -> bool {
    values.templates.iter().any(|(file, _)| cursor.files.contains(file))
}

pub fn is_template(cursor: &Cursor) -> bool {
    releases(cursor).any(|(_, values)| has_template(values, cursor))
}

/// A key in the values of one release.
pub struct ValueKey<'a> {
    pub unit: &'a Unit,
    pub values: &'a FinalValues,
    /// From the top of the release's values.
    pub steps: Vec<Step>,
}

/// For `.Values.a.b` in a template, and for a key of any values that a release gets.
pub fn value_keys<'a>(cursor: &Cursor<'a>) -> Vec<ValueKey<'a>> {
    let (chain, mut keys) = (chain_at(cursor), Vec::new());
    for (unit, values) in releases(cursor) {
        let own = values.templates.iter().filter(|(file, _)| cursor.files.contains(file));
        let in_templates = own.filter_map(|(_, prefix)| Some((prefix, chain.clone()?)));
        let in_documents = values
            .documents
            .iter()
            .filter_map(|(document, prefix)| Some((prefix, find_steps(document, &|span| cursor.touches(span))?)));
        for (prefix, below) in in_templates.chain(in_documents) {
            let steps = prefix.iter().cloned().map(Step::Key).chain(below).collect();
            keys.push(ValueKey { unit, values, steps });
        }
    }
    keys
}

/// The keys of a chain such as `$.Values.image.tag`, up to the one under the cursor.
fn chain_at(cursor: &Cursor) -> Option<Vec<Step>> {
    let chain = cursor.word(|character| character.is_alphanumeric() || matches!(character, '_' | '.'));
    let (_, all) = cursor.file.text[chain.clone()].split_once(".Values.")?;
    let start = chain.end - all.len();
    let own = cursor.word(|character| character.is_alphanumeric() || character == '_');
    let keys = if own.end > start { &cursor.file.text[start..own.end] } else { all };
    Some(keys.split('.').filter(|key| !key.is_empty()).map(|key| Step::Key(key.into())).collect())
}

/// From each `include` to the `define` that wins, in the releases that have the cursor's file.
pub fn helper_links(cursor: &Cursor, links: &mut Vec<Link>) {
    let Some(pattern) = HELPER.as_ref() else { return };
    for (_, values) in releases(cursor).filter(|(_, values)| has_template(values, cursor)) {
        let (mut definitions, mut uses) = (foldhash::HashMap::default(), Vec::new());
        for file in values.templates.iter().map(|(id, _)| cursor.analysis.sources().file(*id)) {
            for found in pattern.captures_iter(&file.text) {
                let (_, [keyword, name]) = found.extract();
                let span = file.span(found.get_match().range());
                if matches!(keyword, "define" | "block") {
                    definitions.insert(name, span);
                } else {
                    uses.push((name, span));
                }
            }
        }
        let link = |(name, from)| Some(Link { from, to: Destination::Text(*definitions.get(name)?) });
        links.extend(uses.into_iter().filter_map(link));
    }
}
