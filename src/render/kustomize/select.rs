//! The selectors of patches and replacements: patterns for an object's identity, and for its labels and annotations.

use ecow::EcoString;
use regex::Regex;

use super::faults::{FIELD, Outcome, refuse};
use super::resource::{Identity, Resource};
use super::resources::Resources;
use super::shape::{KINDS, NAMES, Settings, Shape};
use crate::source::Span;
use crate::yaml::Node;

pub const SELECTOR: Shape =
    Shape::Fields(&[KINDS, NAMES, &[("labelSelector", Shape::Text), ("annotationSelector", Shape::Text)]]);

/// Whether a pattern has no special character but the dot. Compiling one costs more than most builds.
pub fn is_simple(pattern: &str) -> bool {
    !pattern.contains(['\\', '+', '*', '?', '(', ')', '|', '[', ']', '{', '}', '^', '$'])
}

pub fn compile(pattern: &str, span: Span) -> Outcome<Regex> {
    // Go takes a brace that starts no repetition for itself.
    Regex::new(pattern).or_else(|_| Regex::new(&pattern.replace('{', r"\{").replace('}', r"\}"))).or_else(|_| {
        let help = "write `.*` for any text, and a backslash before a special character";
        refuse(&FIELD, span, "Kustomize reads this as a regular expression, and it is not a valid one", help)
    })
}

enum Pattern {
    Any,
    Simple(EcoString),
    Regex(Regex),
}

impl Pattern {
    fn read(selector: &Node, name: &str) -> Outcome<Self> {
        Ok(match (selector.word(name), selector.get(name)) {
            ("" | ".*", _) | (_, None) => Self::Any,
            (text, _) if is_simple(text) => Self::Simple(text.into()),
            (text, Some(node)) => Self::Regex(compile(&format!("^(?:{text})$"), node.span())?),
        })
    }

    fn matches(&self, text: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Simple(pattern) => {
                pattern.len() == text.len()
                    && pattern.bytes().zip(text.bytes()).all(|(it, byte)| it == byte || it == b'.')
            }
            Self::Regex(regex) => regex.is_match(text),
        }
    }
}

pub struct Selector<'a> {
    settings: &'a Node,
    group: Pattern,
    version: Pattern,
    kind: Pattern,
    name: Pattern,
    namespace: Pattern,
}

impl<'a> Selector<'a> {
    pub fn read(settings: &'a Node) -> Outcome<Self> {
        let read = |name| Pattern::read(settings, name);
        let (group, version, kind) = (read("group")?, read("version")?, read("kind")?);
        Ok(Self { settings, group, version, kind, name: read("name")?, namespace: read("namespace")? })
    }

    /// Those that may match, through an index when the name or the labels allow it.
    pub fn candidates(&self, resources: &Resources) -> Vec<usize> {
        let written = self.settings.word("name");
        let special = written.find(|character: char| !character.is_alphanumeric() && character != '-');
        let start = match (&self.name, special) {
            (Pattern::Simple(name), _) if !name.contains('.') => return resources.named(name, None).collect(),
            // Any other special character may make what stands before it optional.
            (_, Some(end)) if written[end..].starts_with('.') && !written.contains('|') => &written[..end],
            _ => "",
        };
        resources.shortlist(&demanded_labels(self.settings.word("labelSelector")), start)
    }

    /// The targets of a patch, which go by their first or their present name and namespace.
    pub fn select(&self, resources: &Resources) -> Outcome<Vec<usize>> {
        let mut selected = Vec::new();
        for position in self.candidates(resources) {
            let resource = &resources[position];
            let ends = [resource.original(), &resource.identity];
            if self.matches_kind(resource, &resource.identity)
                && ends.iter().any(|identity| self.name.matches(&identity.name))
                && ends.iter().any(|identity| self.namespace.matches(&identity.scope))
                && self.matches_metadata(resource)?
            {
                selected.push(position);
            }
        }
        Ok(selected)
    }

    /// For a replacement, any one identity must match as a whole.
    pub fn matches_an_identity(&self, resource: &Resource) -> bool {
        let earlier = resource.history.identities.iter().map(|identity| (identity, identity.scope.as_str()));
        earlier.chain([(&resource.identity, resource.namespace())]).any(|(identity, namespace)| {
            self.matches_kind(resource, identity)
                && self.name.matches(&identity.name)
                && self.namespace.matches(namespace)
        })
    }

    /// A `reject` entry acts through its identity and through its selectors, each alone.
    pub fn rejects(&self, resource: &Resource) -> Outcome<bool> {
        let gives = |names: &[&str]| names.iter().any(|name| self.settings.given(name).is_some());
        Ok((gives(&["group", "version", "kind", "name", "namespace"]) && self.matches_an_identity(resource))
            || (gives(&["labelSelector", "annotationSelector"]) && self.matches_metadata(resource)?))
    }

    fn matches_kind(&self, resource: &Resource, identity: &Identity) -> bool {
        self.kind.matches(&identity.kind) && {
            let (group, version) = resource.group_and_version();
            self.group.matches(group) && self.version.matches(version)
        }
    }

    pub fn matches_metadata(&self, resource: &Resource) -> Outcome<bool> {
        for (name, field) in [("labelSelector", "labels"), ("annotationSelector", "annotations")] {
            let Some(selector) = self.settings.given(name) else { continue };
            match satisfies(resource.node.get_path(&["metadata", field]), self.settings.word(name)) {
                Some(true) => {}
                Some(false) => return Ok(false),
                None => {
                    let help = "write it as for `kubectl -l`, such as `app=web,tier in (a,b)`";
                    return refuse(&FIELD, selector.span(), "this is not a valid selector", help);
                }
            }
        }
        Ok(true)
    }
}

fn requirements(selector: &str) -> impl Iterator<Item = &str> {
    let mut is_in_set = false;
    let ends_requirement = move |character| {
        is_in_set = (is_in_set || character == '(') && character != ')';
        character == ',' && !is_in_set
    };
    selector.split(ends_requirement).filter(|_| !selector.trim().is_empty()).map(str::trim)
}

/// `None` when `selector` is not in the form that `kubectl -l` takes.
fn satisfies(pairs: Option<&Node>, selector: &str) -> Option<bool> {
    requirements(selector).try_fold(true, |all, requirement| Some(meets(pairs, requirement)? && all))
}

/// Those that it gives as `KEY=VALUE`. None of a selector that is not valid, since any object shows that.
fn demanded_labels(selector: &str) -> Vec<(&str, &str)> {
    let pairs = requirements(selector).filter_map(|requirement| requirement.split_once('='));
    let pairs = pairs.filter(|(key, _)| !key.contains(['!', '(']) && satisfies(None, selector).is_some());
    pairs.map(|(key, value)| (key.trim(), value.trim_start_matches('=').trim())).collect()
}

fn meets(pairs: Option<&Node>, requirement: &str) -> Option<bool> {
    let is_word = |character: char| character.is_ascii_alphanumeric() || "-_./".contains(character);
    let value_of = |key: &str| Some(pairs?.entry(key)?.value.text().unwrap_or_default());
    if let Some(key) = requirement.strip_prefix('!').map(str::trim) {
        return key.chars().all(is_word).then(|| value_of(key).is_none());
    }
    let (key, rest) = requirement.split_at(requirement.find(|c| !is_word(c)).unwrap_or(requirement.len()));
    let (value, rest) = (value_of(Some(key).filter(|key| !key.is_empty())?), rest.trim());
    let Some(operator) = ["==", "!=", "=", "<", ">", "in", "notin"].into_iter().find(|it| rest.starts_with(it)) else {
        return rest.is_empty().then_some(value.is_some());
    };
    let operand = rest[operator.len()..].trim();
    match operator {
        "<" | ">" => {
            let order = value.and_then(|value| value.parse::<i64>().ok()).zip(Some(operand.parse::<i64>().ok()?));
            Some(order.is_some_and(|(value, bound)| if operator == "<" { value < bound } else { value > bound }))
        }
        "in" | "notin" => {
            let mut members = operand.strip_prefix('(')?.strip_suffix(')')?.split(',');
            Some(members.any(|member| Some(member.trim()) == value) == (operator == "in"))
        }
        _ => operand.chars().all(is_word).then_some((value == Some(operand)) == (operator != "!=")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::node_of;

    #[test]
    fn selectors_are_read_as_kubectl_reads_them() {
        let labels = node_of("{app: web, example.com/size: 3}");
        let answer = |selector| satisfies(Some(&labels), selector);
        for selector in ["app", "app = web", "app in (api, web),!tier", "tier notin (a),tier!=b", "example.com/size>2"]
        {
            assert_eq!(answer(selector), Some(true), "{selector}");
        }
        for selector in ["tier", "app==api", "app,app notin (web)", "!app"] {
            assert_eq!(answer(selector), Some(false), "{selector}");
        }
        for selector in ["app: web", "app in web", "app=web,", "=web"] {
            assert_eq!(answer(selector), None, "{selector}");
        }
    }
}
