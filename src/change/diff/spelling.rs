//! A field that changes, as text that may be shown.

use similar::DiffTag;

use super::fields::{Field, Side, Step, aligned};
use super::masking::{Mask, Standing};
use super::stand_ins::Pieces;
use crate::diagnostic::secrets::SecretParts;
use crate::engine::FieldChange;
use crate::yaml::{self, Node};

const CONTEXT_LINES: usize = 2;

pub fn path(steps: &[Step], mask: &Mask) -> String {
    let mut path = String::new();
    for step in steps {
        path += &match *step {
            Step::Key(key) => match mask.word(key) {
                key if key.is_empty() || key.contains(['.', '[', ']', '"', ' ']) => format!("[{key:?}]"),
                key if path.is_empty() => key,
                key => format!(".{key}"),
            },
            Step::Named(key, name) => {
                let name = mask.tree(name, Mask::NEW, Standing::Open);
                format!("[{key}={}]", mask.word(&name))
            }
            Step::Position(position) => format!("[{position}]"),
            Step::Order(_) => " (order)".to_owned(),
        };
    }
    path
}

pub fn field(field: &Field, follows_version: bool, mask: &Mask) -> FieldChange {
    let path = path(&field.path, mask);
    let scalars = field.old.value.zip(field.new.value).filter(|_| field.texts().is_some());
    let Some((before, after)) = scalars else {
        let order = if let Some(Step::Order(key)) = field.path.last() { Some(*key) } else { None };
        let (old, new) = (whole(&field.old, Mask::OLD, order, mask), whole(&field.new, Mask::NEW, order, mask));
        let lines = marked_lines(old.as_deref(), new.as_deref());
        return FieldChange { path, old, new, lines, follows_version };
    };
    // What one side gives away as secret is secret on the other too.
    let mut parts = SecretParts::default();
    mask.find_parts(before, Mask::OLD, Standing::of(&field.old), &mut parts);
    mask.find_parts(after, Mask::NEW, Standing::of(&field.new), &mut parts);
    let [old_text, new_text] = [before, after].map(|scalar| scalar.text().unwrap_or_default());
    let [old, new] = [before, after].map(|scalar| match mask.text(scalar, &parts) {
        // Only the type changes, or there would be nothing to see.
        shown if (old_text == new_text && scalar.as_str().is_some()) || shown.is_empty() => format!("{shown:?}"),
        shown => shown,
    });
    let lines = match !parts.is_whole && old_text.contains('\n') && new_text.contains('\n') {
        true => changed_lines([before, after].map(|scalar| Lines::of(scalar, &parts, mask))),
        false => marked_lines(Some(&old), Some(&new)),
    };
    FieldChange { path, old: Some(old), new: Some(new), lines, follows_version }
}

/// With `order`, only that key of each item.
fn whole(side: &Side, which: usize, order: Option<&str>, mask: &Mask) -> Option<String> {
    let (value, standing) = (side.value?, Standing::of(side));
    if let Some(key) = order {
        let names = value.items().iter().filter_map(|item| item.get(key)).map(|name| mask.tree(name, which, standing));
        return Some(names.map(|name| name.text().unwrap_or_default().to_owned()).collect::<Vec<_>>().join(", "));
    }
    let masked = mask.tree(value, which, standing);
    Some(masked.as_str().filter(|text| !text.is_empty()).map_or_else(|| as_yaml(&masked), str::to_owned))
}

fn as_yaml(node: &Node) -> String {
    let mut text = String::new();
    yaml::emit(node, &mut text);
    text.pop();
    text
}

fn marked_lines(old: Option<&str>, new: Option<&str>) -> Vec<String> {
    let removed = old.into_iter().flat_map(str::lines).map(|line| format!("-{line}"));
    removed.chain(new.into_iter().flat_map(str::lines).map(|line| format!("+{line}"))).collect()
}

/// Lines are compared before they are masked, so that a secret one shows as changed.
struct Lines {
    compared: Vec<String>,
    shown: Vec<String>,
}

impl Lines {
    fn of(scalar: &Node, parts: &SecretParts, mask: &Mask) -> Self {
        let drawn = Pieces::of(scalar, mask.sources);
        let lines = scalar.text().unwrap_or_default().split_inclusive('\n');
        let shown = |line: &str| drawn.blanked(&parts.masked(line.trim_end_matches(['\r', '\n'])));
        Self { compared: lines.clone().map(|line| drawn.blanked(line)).collect(), shown: lines.map(shown).collect() }
    }
}

fn changed_lines([old, new]: [Lines; 2]) -> Vec<String> {
    let [before, after] = [&old, &new].map(|side| side.compared.iter().map(String::as_str).collect::<Vec<_>>());
    let mut lines = Vec::new();
    for hunk in similar::group_diff_ops(aligned(&before, &after), CONTEXT_LINES) {
        if !lines.is_empty() {
            lines.push(" …".to_owned());
        }
        for operation in hunk {
            let is_context = operation.tag() == DiffTag::Equal;
            let mark = if is_context { ' ' } else { '-' };
            lines.extend(old.shown[operation.old_range()].iter().map(|line| format!("{mark}{line}")));
            lines
                .extend(new.shown[operation.new_range()].iter().filter(|_| !is_context).map(|line| format!("+{line}")));
        }
    }
    lines
}
