//! Runs helmfile's templates, and reads the YAML that they give.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::missing_keys::Miss;
use super::paths::{self, Place};
use super::run::{Run, Step, Stopped, Surroundings, refusal};
use super::scope::Scope;
use crate::diagnostic::Diagnostic;
use crate::render::helm::{hide_by_name, hide_lines};
use crate::render::template::{Budget, Failure, Fault, Found, Host, Machine, Program, Text, Value};
use crate::source::{Doubt, EntryKind, Provenance, SourceFile, Span, Trail, Written};
use crate::support::wording::clip;
use crate::support::{limits, spelling};
use crate::yaml::{self, Dialect, ErrorKind, Node};

struct TemplateHost<'a> {
    surroundings: &'a Surroundings<'a>,
    folder: &'a Path,
    may_lack_keys: bool,
    misses: RefCell<Vec<Miss>>,
    files: RefCell<Vec<PathBuf>>,
}

impl Host for TemplateHost<'_> {
    fn lookup(&self, _: [&str; 4]) -> Value {
        Value::unknown()
    }

    fn program(&self) -> Program {
        Program::Helmfile
    }

    fn missing_key(&self, holder: &Value, key: &str, action: Span) -> Option<Value> {
        let mut misses = self.misses.borrow_mut();
        let is_new = !misses.iter().rev().take(limits::COMPARED_ENTRIES).any(|miss| miss.action == action);
        if is_new && !self.may_lack_keys && !holder.doubt.has(Doubt::UNKNOWN) {
            let meant = spelling::closest(key, holder.as_map()?.entries().keys()).map(ToString::to_string);
            misses.push(Miss { action, key: key.to_owned(), meant });
        }
        Some(Value::unknown())
    }

    fn may_lack_keys(&self) -> bool {
        self.may_lack_keys
    }

    fn find(&self, path: &str) -> Found {
        let tree = self.surroundings.project.tree();
        match paths::locate(self.surroundings, self.folder, path) {
            Place::File(path) => {
                let file = tree.load(&path);
                self.files.borrow_mut().push(path);
                file.map_or(Found::Unknown, |file| Found::File(file.id))
            }
            Place::Folder(path) => {
                let entries = paths::entries(tree, &path).into_iter();
                Found::Folder(entries.map(|(name, kind)| (name, kind == EntryKind::Folder)).collect())
            }
            Place::Nothing(path) => {
                self.files.borrow_mut().push(path);
                Found::Nothing
            }
            Place::Unknown(..) => Found::Unknown,
        }
    }
}

impl<'a> Run<'a> {
    /// `folder` is where the template's paths start, and where its helpers lie.
    fn execute(&mut self, text: Span, folder: &Path, scope: &Scope) -> Result<(Text, Vec<Written>), Box<Failure>> {
        let (surroundings, may_lack_keys) = (self.surroundings, scope.may_lack_keys);
        let host =
            TemplateHost { surroundings, folder, may_lack_keys, misses: RefCell::default(), files: RefCell::default() };
        let mut machine = Machine::new(self.sources, &surroundings.cache, &host, Budget::new(limits::HELM_TIME), text);
        let mut render = || {
            if ["include", "template", "tpl"].iter().any(|word| self.sources.text(text).contains(word)) {
                for (name, _) in paths::entries(surroundings.project.tree(), folder) {
                    if name.starts_with('_')
                        && name.ends_with(".tpl")
                        && let Found::File(id) = host.find(&name)
                    {
                        let helper = self.sources.file(id);
                        machine.add_part(&name, helper.span(0..helper.text.len()))?;
                    }
                }
            }
            machine.add_part("stringTemplate", text)?;
            machine.render("stringTemplate", &scope.dot(self))
        };
        let (output, written) = (render(), std::mem::take(&mut machine.written));
        self.misses.append(&mut host.misses.borrow_mut());
        self.report.other_files.append(&mut host.files.borrow_mut());
        Ok((output?, written))
    }

    fn fail(&mut self, failure: &Failure, place: Span) -> Stopped {
        let mut cause = failure.message.split_whitespace().collect::<Vec<_>>().join(" ");
        clip(&mut cause);
        match failure.fault {
            Fault::Limit => {
                let help = "look for a loop, or for a template that includes itself";
                self.stop(Diagnostic::past_limit(place, format!("the template is not rendered: {cause}"), help))
            }
            Fault::Value | Fault::Refusal if failure.doubt.has(Doubt::UNKNOWN) => self.give_up(place),
            _ => {
                let message = format!("helmfile fails in the environment {}: {cause}", self.environment);
                self.refuse(place, message, "mend the template, or the value that it fails on")
            }
        }
    }

    /// The output of a part of a file.
    pub fn render(&mut self, part: Span, folder: &Path, scope: &Scope) -> Step<&'a SourceFile> {
        let file = self.sources.file(part.file);
        match self.execute(part, folder, scope) {
            Ok((Text { mut string, marks }, written)) => {
                string.push('\n');
                let provenance = Arc::new(Provenance { written, ..Provenance::default() });
                let trail = Trail { marks, provenance, requested_at: file.start() };
                let output = self.sources.add_rendered(file.name.clone(), string, trail);
                self.report.outputs.push(output.id);
                Ok(output)
            }
            Err(failure) => {
                hide_secret_lines(file);
                Err(self.fail(&failure, failure.spans.first().copied().unwrap_or(file.start())))
            }
        }
    }

    /// A string of a release, which is a template of its own.
    pub fn evaluate(&mut self, node: &Node, folder: &Path, scope: &Scope) -> Step<Node> {
        let Some(text) = node.as_str().filter(|text| text.contains("{{")) else { return Ok(node.clone()) };
        let (copy, known_misses) = (self.sources.add_text("<template>", text), self.misses.len());
        let outcome = self.execute(copy.span(0..text.len()), folder, scope);
        let place = self.sources.written_at(node.span());
        self.misses[known_misses..].iter_mut().for_each(|miss| miss.action = place);
        match outcome {
            Ok((output, _)) if output.marks.iter().any(|mark| mark.doubt.has(Doubt::UNKNOWN)) => {
                Ok(self.stand_in(output.string, node.span()))
            }
            Ok((output, _)) => Ok(Node::string(output.string, node.span())),
            Err(failure) => Err(self.fail(&failure, node.span())),
        }
    }

    /// The documents of a text that helmfile itself reads.
    pub fn parse(&mut self, text: Span) -> Step<Vec<Node>> {
        let file = self.sources.file(text.file);
        let parsed = yaml::parse_on_this_thread(file, text.range(), Dialect::Kustomize);
        let error = parsed.error.filter(|error| error.kind != ErrorKind::IgnoredRest && !error.is_valid_yaml);
        let stray = parsed.documents.iter().find(|document| !document.is_map() && !document.is_null());
        let (span, cause, help) = match (error, stray) {
            (Some(error), _) if error.kind == ErrorKind::Template => {
                (error.span, "it holds `{{`".into(), Some("quote the value, or end the file's name in .gotmpl"))
            }
            (Some(error), _) => (error.span, error.message, error.help),
            (None, Some(stray)) => (stray.span(), format!("it is {}, not a mapping", stray.type_name()), None),
            (None, None) => {
                parsed.documents.iter().for_each(|document| hide_by_name(document, file, false));
                self.report.diagnostics.extend(super::fields::repeated_keys(&parsed.duplicate_keys, self));
                return Ok(parsed.documents.into_iter().filter(Node::is_map).collect());
            }
        };
        hide_lines(file, text.range());
        Err(match self.has_unknown_part(file.id) {
            true => self.give_up(span),
            false => self.stop(refusal(
                span,
                format!("helmfile cannot read the YAML: {cause}"),
                help.unwrap_or("mend the YAML"),
            )),
        })
    }
}

/// For a template that gives no YAML to tell by.
fn hide_secret_lines(file: &SourceFile) {
    for (start, line) in crate::source::lines_with_offsets(&file.text, 0) {
        if !line.contains("{{") {
            hide_lines(file, start..start + line.len());
        }
    }
}
