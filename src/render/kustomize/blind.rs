//! Patches and `images` entries whose object may lie in a part that is not at hand. What is wrong whatever that object
//! holds is still reported.

use super::layer::Layer;
use super::shape::Settings;
use crate::diagnostic::{Diagnostic, Severity, Stage, rule};
use crate::schema::{self, Expected, Fault, Image, Problem, Shape, Step, Suggestion};
use crate::yaml::{Dialect, Node, ScalarKind};

rule!(RULE = admission / "kustomize-bad-edit");

const REFUSED: &str = "once it is merged into its object, the API server refuses that";

impl Layer<'_> {
    /// For a strategic merge patch that has found no object.
    pub fn review_patch(&mut self, patch: &Node) {
        let Some(helm) = self.builder.files.helm.as_ref().filter(|_| self.state.has_gap) else { return };
        let version = helm.kube_version();
        let Ok(resource) = schema::resolve(patch.word("apiVersion"), patch.word("kind"), version) else { return };
        for fault in schema::decode(patch, resource, version) {
            self.log.diagnostics.extend(match fault.problem {
                Problem::WrongType(expected) => wrong_type(patch, &fault, expected),
                Problem::UnknownField => misspelt_field(patch, &fault, Shape::of(resource, version)),
                _ => None,
            });
        }
    }
}

fn wrong_type(patch: &Node, fault: &Fault, expected: Expected) -> Option<Diagnostic> {
    // Kustomize makes text of labels and annotations.
    let is_metadata = |step: &Step| matches!(step, Step::Key("labels" | "annotations"));
    let value = fault.node_in(patch).filter(|value| !value.is_null() && !fault.path.iter().any(is_metadata))?;
    // Any other text may be a placeholder that a later step fills in.
    let is_meant = |text: &str| match expected {
        Expected::Quantity => text.starts_with(|first: char| first.is_ascii_digit()) && !text.contains(['$', '{', '<']),
        Expected::Base64 => false,
        _ => Dialect::Kustomize.resolve(text) != ScalarKind::String,
    };
    let is_directive =
        value.entries().iter().any(|entry| entry.name().starts_with('$') || entry.name().starts_with('{'));
    if is_directive || !value.as_str().is_none_or(is_meant) {
        return None;
    }
    let field = fault.path.iter().rev().find_map(|step| if let Step::Key(name) = step { Some(name) } else { None })?;
    let (kind, noun) = (patch.word("kind"), expected.noun());
    let message = format!("`{field}` of a {kind} must be {noun}, but this patch gives {}", value.type_name());
    let is_scalar_for_text = expected == Expected::String && value.text().is_some();
    let help = if is_scalar_for_text { "put it in quotes".to_owned() } else { format!("write {noun}") };
    Some(Diagnostic::new(&RULE, Severity::Warning, value.span(), message).with_symptom(REFUSED).with_help(help))
}

fn misspelt_field(patch: &Node, fault: &Fault, root: Shape) -> Option<Diagnostic> {
    let (&Step::Key(name), way) = fault.path.split_last()? else { return None };
    let parent = Fault { path: way.to_vec(), problem: Problem::UnknownField }.node_in(patch)?;
    let entry = parent.entry(name).filter(|entry| !entry.value.is_null() && !name.starts_with('$'))?;
    let help = match schema::suggest(root, way, parent, name) {
        Suggestion::Spelling { name, .. } => format!("did you mean `{name}`?"),
        Suggestion::Further { .. } => "it belongs further out: indent it less".into(),
        Suggestion::Deeper { path } => format!("it belongs deeper, in `{path}`"),
        Suggestion::OneOf(_) => return None,
    };
    let message = format!("a {} has no field `{name}` where this patch puts it", patch.word("kind"));
    Some(Diagnostic::new(&RULE, Severity::Warning, entry.key.span(), message).with_symptom(REFUSED).with_help(help))
}

/// For an entry of `images` that has found no container.
pub fn review_image(entry: &Node) -> Option<Diagnostic> {
    [("newName", ""), ("newTag", "image:"), ("digest", "image@")].into_iter().find_map(|(field, start)| {
        let written = entry.given(field)?;
        let image = format!("{start}{}", written.text()?);
        let fault = Image::split(&image).fault().filter(|_| !Image::is_template(&image))?;
        let message = format!("no image with the {field} {} can be pulled: {fault}", written.text()?);
        let finding = Diagnostic::new(&RULE, Severity::Warning, written.span(), message)
            .with_symptom("the container is never created: the Pod shows InvalidImageName")
            .with_help(format!("correct `{field}`"));
        Some(Diagnostic { stage: Stage::Startup, ..finding })
    })
}
