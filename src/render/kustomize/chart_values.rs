//! The values that Kustomize hands to Helm. It merges `valuesInline` with one file itself, by rules of its own.

use std::path::{Path, PathBuf};

use super::faults::{self, FIELD, Outcome, PATH, refusal, refuse};
use super::layer::Layer;
use super::shape::Settings;
use super::text;
use crate::render::helm::{Helm, VALUES_FILE, Values};
use crate::source::Span;
use crate::yaml::{Dialect, Entry, Node};

/// Each with the entry that names it.
pub struct ValuesFiles {
    main: Option<(PathBuf, Span)>,
    additional: Vec<(PathBuf, Span)>,
}

fn inline_values(chart: &Node) -> Option<&Node> {
    chart.get("valuesInline").filter(|inline| !inline.entries().is_empty())
}

fn is_replaced(chart: &Node) -> bool {
    chart.word("valuesMerge") == "replace" && inline_values(chart).is_some()
}

impl Layer<'_> {
    /// `None` when a file is not read, which leaves a gap.
    pub fn read_values(&mut self, chart: &Node) -> Outcome<Option<ValuesFiles>> {
        if let Some(other) =
            chart.given("valuesMerge").filter(|way| !matches!(way.text(), Some("merge" | "override" | "replace")))
        {
            return refuse(&FIELD, other.span(), "`valuesMerge` must be merge, override or replace", "correct it");
        }
        let main = chart.given("valuesFile").filter(|_| !is_replaced(chart));
        let mut found = Vec::new();
        for entry in main.into_iter().chain(chart.each("additionalValuesFiles")) {
            let path = self.file(entry.text().unwrap_or_default(), entry.span())?;
            found.push(path.map(|path| (path, entry.span())));
        }
        let Some(mut additional) = found.into_iter().collect::<Option<Vec<_>>>() else { return Ok(None) };
        Ok(Some(ValuesFiles { main: main.map(|_| additional.remove(0)), additional }))
    }

    /// `path` is the chart's. `is_local` says that it lies in the chart home.
    pub fn merge_values(
        &mut self,
        helm: &Helm,
        chart: &Node,
        path: &Path,
        is_local: bool,
        files: ValuesFiles,
    ) -> Outcome<Vec<Values>> {
        let name = chart.get("name").unwrap_or(chart).span();
        if files.main.is_none() && is_local && !is_replaced(chart) {
            self.require_defaults(path, name)?;
        }
        let mut values = Vec::new();
        match (inline_values(chart), &files.main) {
            (None, None) => {}
            (None, Some(file)) => values.push(self.as_it_stands(file)?),
            (Some(inline), _) if is_replaced(chart) => values.push(Values::Inline(inline.clone())),
            (Some(inline), main) => {
                let written = main.as_ref().map(|file| self.as_kustomize_reads(file)).transpose()?;
                let other = written.clone().or_else(|| helm.defaults_of(path)).unwrap_or_else(|| Node::map([], name));
                check_kinds(inline, &other, written.is_some())?;
                let [inline, other] = match chart.word("valuesMerge") {
                    "merge" => [remains(inline, &other), without_nulls(&other)],
                    _ => [without_nulls(inline), remains(&other, inline)],
                };
                // Helm reads the chart's defaults by itself.
                values.extend(written.map(|_| Values::Inline(other)));
                values.push(Values::Inline(inline));
            }
        }
        for file in &files.additional {
            values.push(self.as_it_stands(file)?);
        }
        Ok(values)
    }

    /// With no `valuesFile`, Kustomize reads the chart's own, within the bounds of any other file.
    fn require_defaults(&mut self, chart: &Path, name: Span) -> Outcome {
        let Ok((path, _)) = self.builder.files.locate(chart, VALUES_FILE) else {
            let message = format!("the chart has no {VALUES_FILE}, which Kustomize reads unless it is given another");
            return refuse(&PATH, name, message, "add that file, or a `valuesFile`");
        };
        let written = self.builder.files.tree.name_of(&path);
        let help = "add a `valuesFile`, even an empty one, or build with `--load-restrictor LoadRestrictionsNone`";
        self.admit(path, &written, name).map(drop).map_err(|fault| fault.with_help(help).into())
    }

    fn as_it_stands(&self, (path, entry): &(PathBuf, Span)) -> Outcome<Values> {
        let files = &self.builder.files;
        if files.is_in_project(path) {
            return Ok(Values::File(path.clone()));
        }
        let parsed = files.documents(path, Dialect::Kubectl, *entry)?;
        Ok(Values::Inline(text::first_document(&parsed)?.cloned().unwrap_or_else(|| Node::map([], *entry))))
    }

    fn as_kustomize_reads(&mut self, (path, entry): &(PathBuf, Span)) -> Outcome<Node> {
        let files = &self.builder.files;
        let parsed = files.documents(path, Dialect::Kustomize, *entry)?;
        self.log.diagnostics.extend(parsed.duplicate_keys.iter().map(|key| faults::dropped_key(key, "last")));
        let is_blank = |line: &str| line.trim().is_empty() || line.trim_start().starts_with('#');
        if files.source(path, *entry)?.text.lines().all(is_blank) {
            let message = "this file is empty, and Kustomize cannot merge `valuesInline` into it";
            return refuse(&PATH, *entry, message, "write `{}` into it, or remove `valuesFile`");
        }
        Ok(text::first_document(&parsed)?.cloned().unwrap_or_else(|| Node::map([], *entry)))
    }
}

/// Unlike Helm, Kustomize cannot put a mapping, a list and a single value in each other's place.
fn check_kinds(inline: &Node, other: &Node, is_own_file: bool) -> Outcome {
    for entry in inline.entries().iter().filter(|entry| !entry.value.is_null()) {
        let Some(theirs) = other.get(entry.name()) else { continue };
        if std::mem::discriminant(&entry.value) != std::mem::discriminant(theirs) {
            let holder = if is_own_file { "the values file" } else { "the chart's values.yaml" };
            let (name, own, their) = (entry.name(), entry.value.type_name(), theirs.type_name());
            let message = format!("`{name}` is {own} here and {their} in {holder}, which Kustomize cannot merge");
            let fault = refusal(&FIELD, entry.key.span(), message, "use the same type, or `valuesMerge: replace`");
            return Err(fault.with_related(theirs.span(), "the other value").into());
        }
        check_kinds(&entry.value, theirs, is_own_file)?;
    }
    Ok(())
}

/// A null of the side that wins takes the key out of the merge, so Helm never sees it and keeps its default.
fn without_nulls(winner: &Node) -> Node {
    if !winner.is_map() {
        return winner.clone();
    }
    let kept = winner.entries().iter().filter(|entry| !entry.value.is_null());
    Node::map(kept.map(|entry| Entry { key: entry.key.clone(), value: without_nulls(&entry.value) }), winner.span())
}

/// The keys that the winner leaves to the other side. A key with no value at all is dropped.
fn remains(loser: &Node, winner: &Node) -> Node {
    let empty = Node::map([], loser.span());
    let kept = |entry: &Entry| {
        let value = match winner.entry(entry.name()).map(|entry| &entry.value) {
            Some(inner) if inner.is_map() && entry.value.is_map() => remains(&entry.value, inner),
            Some(_) => return None,
            None if entry.value.is_map() => remains(&entry.value, &empty),
            None if entry.value.is_null() && entry.value.text() == Some("") => return None,
            None => entry.value.clone(),
        };
        Some(Entry { key: entry.key.clone(), value })
    };
    Node::map(loser.entries().iter().filter_map(kept), loser.span())
}
