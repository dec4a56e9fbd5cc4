//! What a release hands to Helm: values files, inline values, secrets and settings.

use std::path::Path;

use super::environment::{is_template, whole};
use super::paths::Lookup;
use super::run::{Run, Step};
use super::scope::Scope;
use crate::deploy::fields::{items, text};
use crate::render::Cause;
use crate::render::helm::{Release, Setting, UNKNOWN_TEXT, Values, hide_by_name, is_secret_name};
use crate::render::template::STAND_IN_TEXT;
use crate::source::{Doubt, Role, SourceFile};
use crate::yaml::{self, Dialect, Node};

/// Starts a reference to a secret backend.
const REFERENCE: &str = "ref+";

/// Every entry is looked at, so that one run shows all that are wrong.
pub fn add(run: &mut Run, release: &Node, lookup: Lookup, scope: &Scope, helm: &mut Release) -> Step<()> {
    let mut outcome = Ok(());
    let prefix = text(release, &["valuesPathPrefix"]).unwrap_or_default();
    for entry in items(release, &["valuesTemplate"]).iter().chain(items(release, &["values"])) {
        match entry.text() {
            _ if entry.is_null() => {}
            Some(path) => {
                let path = Node::string(format!("{prefix}{path}"), entry.span());
                outcome = outcome.and(add_file(run, &path, lookup, scope, helm));
            }
            None => add_inline(run, entry.clone(), helm),
        }
    }
    for path in items(release, &["secrets"]) {
        match run.secrets(path, lookup) {
            Ok(Some(layers)) => layers.into_iter().for_each(|layer| add_inline(run, layer, helm)),
            Ok(None) => helm.values.push(Values::Unknown),
            Err(stopped) => outcome = Err(stopped),
        }
    }
    for (field, is_text) in [("setTemplate", false), ("set", false), ("env", false), ("setString", true)] {
        for setting in items(release, &[field]) {
            outcome = outcome.and(add_setting(run, setting, (field == "env", is_text), lookup, helm));
        }
    }
    outcome
}

fn add_file(run: &mut Run, entry: &Node, lookup: Lookup, scope: &Scope, helm: &mut Release) -> Step<()> {
    let Some(found) = run.find(entry, "values file", lookup)? else {
        helm.values.push(Values::Unknown);
        return Ok(());
    };
    for path in found {
        let mut file = run.read(&path, Some(entry))?;
        if is_template(&path) {
            file = run.render(whole(file), path.parent().unwrap_or(&path), scope)?;
        }
        let has_unknown_part = run.has_unknown_part(file.id);
        if !has_unknown_part && !file.text.contains(REFERENCE) {
            helm.values.push(if is_template(&path) { Values::Rendered(file.id) } else { Values::File(path) });
            continue;
        }
        helm.has_final_values &= !has_unknown_part;
        let parsed = yaml::parse_on_this_thread(file, 0..file.text.len(), Dialect::Kubectl);
        if parsed.error.is_none() && parsed.documents.iter().all(Node::is_map) {
            parsed.documents.into_iter().for_each(|document| add_inline(run, document, helm));
            helm.values.extend(run.may_lack_entries(file).then_some(Values::Unknown));
        } else if has_unknown_part {
            run.give_up(file.start());
            helm.values.push(Values::Unknown);
        } else {
            helm.values.push(Values::Rendered(file.id));
        }
    }
    Ok(())
}

fn add_inline(run: &Run, mut values: Node, helm: &mut Release) {
    hide_by_name(&values, run.sources.file(values.span().file), false);
    let is_reference = |text: &str| text.contains(REFERENCE) && text.contains("://");
    replace_texts(run, &mut values, &is_reference);
    helm.has_final_values &= !holds_unknown(run, &values);
    helm.values.push(Values::Inline(values));
}

pub fn holds_unknown(run: &Run, node: &Node) -> bool {
    let span = node.span();
    let marks = run
        .sources
        .file(span.file)
        .trail()
        .map(|trail| &trail.marks[crate::source::marks_within(&trail.marks, &span.range())]);
    marks.is_some_and(|marks| marks.iter().any(|mark| mark.doubt.has(Doubt::UNKNOWN)))
        || node.items().iter().any(|item| holds_unknown(run, item))
        || node.entries().iter().any(|entry| holds_unknown(run, &entry.value))
}

fn replace_texts(run: &Run, node: &mut Node, is_unknown: &dyn Fn(&str) -> bool) {
    if node.text().is_some_and(is_unknown) {
        run.sources.file(node.span().file).hide(node.span().range());
        *node = run.stand_in(STAND_IN_TEXT, node.span());
    }
    node.items_mut().iter_mut().for_each(|item| replace_texts(run, item, is_unknown));
    node.entries_mut().iter_mut().for_each(|entry| replace_texts(run, &mut entry.value, is_unknown));
}

fn add_setting(
    run: &mut Run,
    setting: &Node,
    (is_variable, is_text): (bool, bool),
    lookup: Lookup,
    helm: &mut Release,
) -> Step<()> {
    let escaped = |text: &str| text.replace('{', "\\{").replace('}', "\\}").replace(',', "\\,");
    let Some(name) = text(setting, &["name"]).map(escaped) else { return Ok(()) };
    let given = ["value", "file", "values"].into_iter().find_map(|field| Some((field, &setting.entry(field)?.value)));
    let Some((field, given)) = given else { return Ok(()) };
    if is_secret_name(&name) {
        run.sources.file(given.span().file).hide(given.span().range());
    }
    let is_unknown = is_variable || holds_unknown(run, setting) || given.to_json().to_string().contains(REFERENCE);
    let value = match field {
        _ if is_unknown => escaped(UNKNOWN_TEXT),
        "file" => {
            match run.find(given, "file", Lookup { handler: None, ..lookup })?.and_then(|mut found| found.pop()) {
                Some(path) => {
                    helm.set_text(&name, &run.read(&path, Some(given))?.text, given.span());
                    return Ok(());
                }
                None => escaped(UNKNOWN_TEXT),
            }
        }
        "values" if !given.items().is_empty() => {
            format!("{{{}}}", given.items().iter().filter_map(Node::text).map(escaped).collect::<Vec<_>>().join(","))
        }
        // Helmfile leaves out a setting with no value.
        _ => match given.text().filter(|text| !text.is_empty() && !given.is_null()) {
            Some(text) => escaped(text),
            None => return Ok(()),
        },
    };
    helm.settings.push(Setting { assignment: format!("{name}={value}"), is_text, span: Some(given.span()) });
    Ok(())
}

impl Run<'_> {
    /// The keys of a file that SOPS has encrypted, with unknown values. `None` if not even the keys are known.
    pub fn secrets(&mut self, entry: &Node, lookup: Lookup) -> Step<Option<Vec<Node>>> {
        let found = if entry.is_map() { None } else { self.find(entry, "secrets file", lookup)? };
        let Some(found) = found else { return Ok(None) };
        let mut layers = Vec::new();
        for path in found {
            let Some(mut keys) = self.encrypted_keys(&path, entry)? else {
                let name = self.surroundings.project.tree().name_of(&path);
                self.leave_gap(Cause::Encrypted, format!("{name} is for a secret backend"));
                return Ok(None);
            };
            replace_texts(self, &mut keys, &|text| text.starts_with("ENC["));
            layers.push(keys);
        }
        Ok(Some(layers))
    }

    fn encrypted_keys(&mut self, path: &Path, entry: &Node) -> Step<Option<Node>> {
        let file = self.read(path, Some(entry))?;
        let document =
            yaml::parse_on_this_thread(file, 0..file.text.len(), Dialect::Kustomize).documents.into_iter().next();
        let Some(mut document) = document.filter(|document| document.get("sops").is_some()) else { return Ok(None) };
        document.remove("sops");
        // A file that was encrypted whole has this one key.
        Ok((document.entries().len() > 1 || document.get_str("data").is_none()).then_some(document))
    }

    /// Whether something unknown decides which keys or items a template's output has, and not only their values.
    pub fn may_lack_entries(&self, output: &SourceFile) -> bool {
        let marks = output.trail().map_or(&[][..], |trail| &trail.marks);
        marks.iter().filter(|mark| mark.doubt.has(Doubt::UNKNOWN)).any(|mark| {
            let line = output.line_range(output.line_of(mark.at as usize));
            let is_in_value = output
                .text
                .get(line.start..mark.at as usize)
                .is_some_and(|before| before.contains(": ") || before.trim_start().starts_with("- "));
            match mark.role {
                Role::Skipped => self.sources.text(mark.template).contains('\n'),
                Role::Literal => self.sources.text(mark.template).contains('\n'),
                Role::Printed | Role::Serialized => !is_in_value || output.text[mark.at as usize..].starts_with("null"),
            }
        })
    }
}
