//! The Applications of an ApplicationSet, for the generators that need no cluster.

use std::cell::Cell;
use std::convert::Infallible;
use std::path::Path;

use foldhash::HashMap;
use globset::{GlobBuilder, GlobMatcher};

use crate::deploy::fields::{is_on, items, text};
use crate::deploy::layout::Depth;
use crate::deploy::locate::{Locator, Place, Whereabouts, source_key};
use crate::support::limits;
use crate::yaml::Node;

/// By their dotted names, as in `path.basename`.
type Parameters = HashMap<String, String>;

/// How many of a set's Applications are known. The worst comes last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    All,
    Some,
    PastLimit,
}

pub fn expand(locator: &Locator, set: &Node, parent: Option<&Place>) -> (Vec<Node>, Extent) {
    let template = set.get_path(&["spec", "template"]).filter(|_| set.get_path(&["spec", "templatePatch"]).is_none());
    let Some(template) = template else { return (Vec::new(), Extent::Some) };
    let generators = Generators { locator, set, parent, is_past_limit: Cell::new(false) };
    let (mut applications, mut extent) = (Vec::new(), Extent::All);
    for generator in items(set, &["spec", "generators"]) {
        let Some(generated) = generators.parameters(generator) else {
            extent = extent.max(Extent::Some);
            continue;
        };
        for parameters in generated {
            let mut application = fill(template, &parameters).unwrap_or_else(|| template.clone());
            if has_text(&application, &|text| text.len() >= limits::SUBSTITUTED_BYTES && text.contains("{{")) {
                return (applications, Extent::PastLimit);
            }
            application.set("kind", Node::string("Application", template.span()));
            let deciding = [&["spec", "source"][..], &["spec", "sources"], &["spec", "destination", "namespace"]];
            if deciding
                .iter()
                .filter_map(|path| application.get_path(path))
                .any(|node| has_text(node, &|text| text.contains("{{")))
            {
                extent = extent.max(Extent::Some);
            } else {
                applications.push(application);
            }
        }
    }
    (applications, if generators.is_past_limit.get() { Extent::PastLimit } else { extent })
}

struct Generators<'a> {
    locator: &'a Locator<'a>,
    set: &'a Node,
    parent: Option<&'a Place>,
    is_past_limit: Cell<bool>,
}

impl Generators<'_> {
    /// `None` when they cannot be known.
    fn parameters(&self, generator: &Node) -> Option<Vec<Parameters>> {
        let [only] = generator.entries() else { return None };
        let settings = &only.value;
        let overrides_template = settings.get_path(&["template", "spec"]).is_some_and(|it| it.get("source").is_some());
        match only.name() {
            _ if overrides_template => None,
            "list" if settings.get("elementsYaml").is_none() => {
                Some(items(settings, &["elements"]).iter().map(|element| flatten(element, "")).collect())
            }
            "git" if settings.get("directories").is_some() => self.directories(settings),
            "matrix" => {
                let [first, second] = items(settings, &["generators"]) else { return None };
                let mut product = Vec::new();
                for outer in self.parameters(first)? {
                    let second = fill(second, &outer).unwrap_or_else(|| second.clone());
                    product.extend(
                        self.parameters(&second)?
                            .into_iter()
                            .map(|inner| inner.into_iter().chain(outer.clone()).collect()),
                    );
                    if product.len() > limits::ENTRY_POINTS {
                        self.is_past_limit.set(true);
                        return None;
                    }
                }
                Some(product)
            }
            _ => None,
        }
    }

    fn directories(&self, git: &Node) -> Option<Vec<Parameters>> {
        let url = text(git, &["repoURL"])?;
        let patterns = |is_excluded: bool| {
            let listed = items(git, &["directories"]).iter().filter(move |it| is_on(it, &["exclude"]) == is_excluded);
            listed.filter_map(|it| text(it, &["path"])).map(|path| path.trim_start_matches("./").trim_matches('/'))
        };
        let parent = self.parent.filter(|parent| parent.source == source_key(url));
        let is_local = parent.is_some() || self.locator.origin_of(url) == Whereabouts::ThisRepository;
        // A bare `*` matches in any repository.
        if !is_local && patterns(false).all(|pattern| fixed_start(pattern).as_os_str().is_empty()) {
            return None;
        }
        let excluded: Vec<_> = patterns(true).filter_map(matcher).collect();
        let matches_below = |base: &Path| {
            let mut found: Vec<String> = patterns(false).flat_map(|pattern| self.matching(base, pattern)).collect();
            found.sort();
            found.dedup();
            Some(found).filter(|found| !found.is_empty())
        };
        let found = self.locator.bases(self.set.span(), parent).iter().find_map(|base| matches_below(base))?;
        let kept = found.iter().filter(|path| !excluded.iter().any(|glob| glob.is_match(path)));
        Some(kept.map(|path| directory_parameters(path, git)).collect())
    }

    fn matching(&self, base: &Path, pattern: &str) -> Vec<String> {
        let project = self.locator.project;
        let (Some(glob), Some((start, _))) = (matcher(pattern), project.resolve(&base.join(fixed_start(pattern))))
        else {
            return Vec::new();
        };
        let folders = project.list(&start, Depth::AllLevels);
        let names = folders.iter().filter_map(|folder| folder.path.strip_prefix(base).ok()?.to_str());
        names.map(|name| name.replace('\\', "/")).filter(|name| !name.is_empty() && glob.is_match(name)).collect()
    }
}

fn matcher(pattern: &str) -> Option<GlobMatcher> {
    Some(GlobBuilder::new(pattern).literal_separator(true).build().ok()?.compile_matcher())
}

/// The folders before the first wildcard.
fn fixed_start(pattern: &str) -> &Path {
    let fixed =
        pattern.find(['*', '?', '[', '{']).map_or(pattern, |at| pattern[..at].rsplit_once('/').map_or("", |it| it.0));
    Path::new(fixed)
}

/// Under the names of both template languages.
fn directory_parameters(path: &str, git: &Node) -> Parameters {
    let key = text(git, &["pathParamPrefix"]).map_or("path".into(), |prefix| format!("{prefix}.path"));
    let basename = path.rsplit('/').next().unwrap_or(path);
    let normalized = basename.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-");
    let named = [("", path), (".path", path), (".basename", basename), (".basenameNormalized", &normalized)];
    let mut parameters: Parameters =
        named.iter().map(|(name, value)| (format!("{key}{name}"), (*value).into())).collect();
    for (position, segment) in path.split('/').enumerate() {
        parameters.insert(format!("{key}[{position}]"), segment.into());
        parameters.insert(format!("{key}.segments.{position}"), segment.into());
    }
    if let Some(values) = git.get("values") {
        parameters.extend(flatten(fill(values, &parameters).as_ref().unwrap_or(values), "values"));
    }
    parameters
}

fn flatten(node: &Node, name: &str) -> Parameters {
    let below = |key: &str| if name.is_empty() { key.to_owned() } else { format!("{name}.{key}") };
    let entries = node.entries().iter().flat_map(|entry| flatten(&entry.value, &below(entry.name())));
    let items = node.items().iter().enumerate().flat_map(|(at, item)| flatten(item, &below(&at.to_string())));
    node.text().map(|text| (name.to_owned(), text.to_owned())).into_iter().chain(entries).chain(items).collect()
}

/// `None` when nothing changes. An action that does more than name a parameter stays as it is.
fn fill(node: &Node, parameters: &Parameters) -> Option<Node> {
    let Some(mut rest) = node.text() else {
        let Ok(filled) = node.rewrite_children(|_, child| Ok::<_, Infallible>(fill(child, parameters)));
        return filled;
    };
    let mut out = String::new();
    while let Some((before, after)) = rest.split_once("{{")
        && let Some((action, after)) = after.split_once("}}")
    {
        let words: Vec<&str> = action.trim_matches('-').split_whitespace().collect();
        let name = match words[..] {
            [name] => name.trim_start_matches('.').to_owned(),
            ["index", list, key] => format!("{list}.{}", key.trim_matches('"')).trim_start_matches('.').to_owned(),
            _ => String::new(),
        };
        match parameters.get(&name).filter(|_| !name.is_empty() && out.len() < limits::SUBSTITUTED_BYTES) {
            Some(value) => out.extend([before, value]),
            None => out.extend([before, "{{", action, "}}"]),
        }
        rest = after;
    }
    (rest.len() < node.text()?.len()).then(|| Node::string(out + rest, node.span()))
}

fn has_text(node: &Node, is_wanted: &impl Fn(&str) -> bool) -> bool {
    node.text().is_some_and(is_wanted)
        || node.items().iter().any(|item| has_text(item, is_wanted))
        || node.entries().iter().any(|entry| has_text(&entry.value, is_wanted))
}
