//! Keys of a values file that no template can read.

use std::sync::Arc;

use ecow::EcoString;
use foldhash::{HashMap, HashSet};

use super::Helm;
use super::meaning::{Meaning, Place, meaning};
use super::part::Part;
use super::readers;
use super::release::Setting;
use super::values::ValuesFile;
use super::{secrecy, setting};
use crate::diagnostic::{Diagnostic, Fix, Severity, rule};
use crate::render::template::{ITEMS, Machine, Tree, Use};
use crate::source::{Sources, Span, Written};
use crate::yaml::{Entry, Node};

rule!(pub HELM_UNUSED_VALUE = render / "helm-unused-value");

/// What the render itself showed.
pub struct Evidence<'e, 'm, 's> {
    pub machine: &'e Machine<'m, 's>,
    pub written: &'e [Written],
    /// Every template ran.
    pub is_whole: bool,
}

struct Keys<'n> {
    sources: &'n Sources,
    tree: Tree,
    /// Where each key of the tree is written.
    entries: HashMap<usize, Vec<&'n Entry>>,
}

impl<'n> Keys<'n> {
    fn add_entry(&mut self, parent: usize, entry: &'n Entry) {
        let key = self.tree.child(parent, entry.name());
        self.entries.entry(key).or_default().push(entry);
        self.add(key, &entry.value);
    }

    fn add(&mut self, key: usize, node: &'n Node) {
        node.entries().iter().for_each(|entry| self.add_entry(key, entry));
        for item in node.items().iter().filter(|item| item.text().is_none()) {
            let items = self.tree.child(key, ITEMS);
            self.add(items, item);
        }
    }
}

pub fn findings(
    helm: &Helm,
    root: &Part,
    given: &[Arc<ValuesFile>],
    settings: &[Setting],
    evidence: &Evidence,
) -> Vec<Diagnostic> {
    let outlines: Vec<Node> = settings.iter().flat_map(|given| setting::outlines(given, root.requested_at)).collect();
    let mut keys = Keys { sources: helm.tree.sources, tree: Tree::default(), entries: HashMap::default() };
    given.iter().flat_map(|file| &file.documents).chain(&outlines).for_each(|document| keys.add(0, document));
    // What a chart says to its dependencies are given values too.
    let own =
        root.chart.values.iter().filter(|_| !root.is_foreign).flat_map(|file| &file.documents).flat_map(Node::entries);
    own.filter(|entry| root.children.iter().any(|child| child.name == entry.name()))
        .for_each(|entry| keys.add_entry(0, entry));
    if keys.entries.is_empty() {
        return Vec::new();
    }
    let read = evidence.written.iter().zip(&evidence.machine.is_read).filter(|(_, is_read)| **is_read);
    let read: HashSet<(Span, Span)> = read.filter_map(|(written, _)| Some((written.key?, written.value))).collect();
    for (key, entries) in &keys.entries {
        if entries.iter().any(|entry| read.contains(&(entry.key.span(), entry.value.span()))) {
            keys.tree.0[*key].own = Use::Read;
        }
    }
    let start = Place {
        key: 0,
        path: Vec::new(),
        part: root,
        defaults: vec![root.defaults.clone()],
        above: Vec::new(),
        depth_in_part: 0,
        whole: Use::Unread,
    };
    if Search::run(&keys, &start).unread.is_empty() || !readers::follow(helm, root, given, settings, &mut keys.tree) {
        return Vec::new();
    }
    let search = Search::run(&keys, &start);
    let (mut findings, mut reported) = (Vec::new(), HashSet::default());
    for (place, name, key, how) in &search.unread {
        let files = |key: usize| keys.entries.get(&key).into_iter().flatten().map(|entry| entry.key.span().file);
        let meant =
            meaning(&keys.tree, place, name, |other| files(other).any(|file| files(*key).any(|own| own == file)));
        if meant.is_none() && (*how == Use::Perhaps || !evidence.is_whole) {
            continue;
        }
        // An alias puts one key in several places, and an anchor may be all that a key is for.
        let has_anchor = |entry: &Entry| {
            helm.tree
                .sources
                .text(entry.span())
                .split([' ', '\n'])
                .any(|word| word.len() > 1 && word.starts_with('&') && word != "&&")
        };
        for entry in keys.entries[key].iter().filter(|entry| {
            (!has_own_place(entry) || !search.used.contains(&entry.key.span()))
                && (matches!(meant, Some(Meaning::Name(_))) || !has_anchor(entry))
        }) {
            secrecy::hide_strings(&entry.value, helm.tree.sources.file(entry.value.span().file));
            if reported.insert((entry.key.span(), entry.name())) {
                findings.push(finding(place, entry, meant.as_ref()));
            }
        }
    }
    findings
}

#[derive(Default)]
struct Search<'p> {
    unread: Vec<(Place<'p>, EcoString, usize, Use)>,
    used: HashSet<Span>,
}

impl<'p> Search<'p> {
    fn run(keys: &Keys, start: &Place<'p>) -> Self {
        let mut search = Self::default();
        search.visit(keys, start);
        search
    }

    fn visit(&mut self, keys: &Keys, place: &Place<'p>) {
        let holder = &keys.tree.0[place.key];
        let whole = place.whole.max(holder.whole);
        for (name, key) in &holder.children {
            let how = keys.tree.0[*key].own.max(whole);
            let inner = place.enter(name, *key, whole);
            // What a chart declares is no slip, and its schema may insist on it.
            let is_known = place.declares(name)
                || place
                    .part
                    .chart
                    .schema
                    .as_ref()
                    .is_some_and(|schema| how < Use::Read && schema.mentions(name, keys.sources));
            if how == Use::Read || name == ITEMS || is_known || inner.depth_in_part == 0 {
                self.used.extend(keys.entries.get(key).into_iter().flatten().map(|entry| entry.key.span()));
                self.visit(keys, &inner);
            } else {
                self.unread.push((place.clone(), name.clone(), *key, how));
            }
        }
    }
}

/// The keys of a setting all share its span.
fn has_own_place(entry: &Entry) -> bool {
    entry.key.span() != entry.value.span()
}

fn finding(place: &Place, entry: &Entry, meant: Option<&Meaning>) -> Diagnostic {
    let path = place
        .path
        .iter()
        .map(EcoString::as_str)
        .chain([entry.name()])
        .collect::<Vec<_>>()
        .join(".")
        .replace(".[]", ITEMS);
    let (severity, hint) = match meant {
        Some(Meaning::Name(name)) => (Severity::Warning, format!("; did you mean `{name}`?")),
        Some(Meaning::Path(other)) => (Severity::Warning, format!("; did you mean `{other}`?")),
        None => (Severity::Note, String::new()),
    };
    let message = format!("no template of the chart {} reads `{path}`{hint}", place.part.chart.metadata.name);
    let mut finding = Diagnostic::new(&HELM_UNUSED_VALUE, severity, entry.key.span(), message)
        .with_symptom("the release installs as if the key were not there")
        .with_help(match meant {
            Some(Meaning::Name(_)) => "correct the key",
            Some(Meaning::Path(_)) => "move the key; its indentation may be off",
            None => "remove the key, or look up in the chart's values.yaml what has taken its place",
        });
    if let Some(Meaning::Name(name)) = meant.filter(|_| has_own_place(entry)) {
        finding.fix = Some(Fix::replace(entry.key.span(), entry.name(), name.as_str()).unsafe_to_assume());
    }
    finding.path = Some(path);
    finding
}
