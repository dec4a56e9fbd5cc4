//! One object under review, and the ways to refuse a part of it. Each field is blamed once.

use std::cell::Cell;
use std::fmt::Display;
use std::hash::Hash;

use foldhash::HashMap;

use super::read::Read;
use super::{CONFLICTING_FIELDS, DUPLICATE_ENTRY, MISSING_FIELD, RULE, UNDECLARED_NAME};
use crate::diagnostic::{Fix, Related, Rule, Severity, Stage};
use crate::index::Index;
use crate::model::{Object, Place, has_placeholder};
use crate::rules::{Finding, Report};
use crate::schema;
use crate::source::Span;
use crate::support::limits::REFUSALS_PER_OBJECT;
use crate::support::spelling::closest;
use crate::support::wording::listed;

/// Up to this many entries are compared pairwise, which needs no allocation.
const FEW: usize = 12;
const MOST_QUOTED_CHARACTERS: usize = 70;

pub struct Review<'a, 'unit> {
    pub object: &'a Object,
    pub unit: &'a Index<'unit>,
    report: &'a mut Report,
    refused_paths: Vec<String>,
    /// The fields that a refused one conflicts with.
    opposed_paths: Vec<String>,
    /// Finding a field's path searches the object, so their number is bounded.
    searches_left: Cell<usize>,
    is_deferred: bool,
}

impl<'a, 'unit> Review<'a, 'unit> {
    pub fn new(object: &'a Object, unit: &'a Index<'unit>, report: &'a mut Report) -> Self {
        Self {
            object,
            unit,
            report,
            refused_paths: Vec::new(),
            opposed_paths: Vec::new(),
            searches_left: Cell::new(10 * REFUSALS_PER_OBJECT),
            is_deferred: false,
        }
    }

    /// Whether the cluster runs Kubernetes 1.`minor` or later.
    pub fn since(&self, minor: u8) -> bool {
        self.unit.options.kube_version.minor >= minor
    }

    /// The object as it was last applied.
    pub fn previous(&self) -> Option<&'a Object> {
        let Object { group, kind, name, .. } = self.object;
        self.unit.previous.as_ref().filter(|_| !name.is_empty())?.find(group, kind, self.object.namespace(), name)
    }

    /// Whether `work` refused nothing.
    pub fn passes(&mut self, work: impl FnOnce(&mut Self)) -> bool {
        let before = self.refused_paths.len();
        work(self);
        self.refused_paths.len() == before
    }

    /// For a part that the server lets pass, although it will refuse the Pods that are made from it.
    pub fn deferred(&mut self, work: impl FnOnce(&mut Self)) {
        let before = self.refused_paths.len();
        self.is_deferred = true;
        work(self);
        self.is_deferred = false;
        self.refused_paths.truncate(before);
    }

    pub fn is_refused(&self, place: Place) -> bool {
        if self.refused_paths.is_empty() {
            return false;
        }
        self.searches_left.set(self.searches_left.get().saturating_sub(1));
        self.is_full() || self.refused_paths.contains(&place.path())
    }

    pub fn has_refused(&self, rule: &Rule) -> bool {
        let mut own = self.report.findings.iter().rev().take_while(|finding| finding.subject() == self.object.id);
        own.any(|finding| finding.diagnostic.rule.id == rule.id)
    }

    fn is_full(&self) -> bool {
        self.refused_paths.len() >= REFUSALS_PER_OBJECT
            || (self.searches_left.get() == 0 && !self.refused_paths.is_empty())
    }

    /// Reports "FIELD of OBJECT `problem`".
    pub fn refuse(&mut self, rule: &'static Rule, place: Place, problem: impl Display) -> Refusal<'_> {
        if self.is_refused(place) {
            return Refusal::NONE;
        }
        let path = place.path();
        self.refused_paths.push(path.clone());
        let is_kept =
            || self.unit.unit_of(self.object).keeps_live_field(&self.object.node, self.object.namespace(), &path);
        if is_encrypted(place) || (rule.id == super::IMMUTABLE_FIELD.id && is_kept()) {
            return Refusal::NONE;
        }
        let message = match last_steps(&path) {
            "" => format!("{} {problem}", self.object),
            field => format!("{field} of {} {problem}", self.object),
        };
        self.report.rule = rule;
        let finding = self.report.error(place, message);
        if !place.exists() {
            finding.span(place.key_span());
        }
        if has_placeholder(&path) || place.text().is_some_and(|text| has_placeholder(text) || is_filled_by_script(text))
        {
            finding.at_most(Severity::Warning);
            finding.help("fill in the placeholder before applying, or check the rendered manifest instead");
        }
        if self.is_deferred {
            finding.stage(Stage::Controller).symptom("the apply succeeds, but the API server refuses every Pod");
        }
        Refusal { finding: Some(finding), minor: self.unit.options.kube_version.minor }
    }

    pub fn invalid(&mut self, place: Place, problem: impl Display) -> Refusal<'_> {
        self.refuse(&RULE, place, problem)
    }

    /// Refuses a required field that is absent or empty.
    pub fn missing(&mut self, place: Place) -> Refusal<'_> {
        self.refuse(&MISSING_FIELD, place, if place.exists() { "is empty" } else { "is missing" })
    }

    /// Refuses the lack of a field that `cause` calls for, unless `cause` is at fault itself.
    pub fn missing_for(&mut self, place: Place, cause: Place, needer: impl Display) -> Refusal<'_> {
        if self.is_refused(cause) {
            return Refusal::NONE;
        }
        let state = if place.exists() { "empty" } else { "missing" };
        self.refuse(&MISSING_FIELD, place, format_args!("is {state}, but {needer} needs it"))
            .related(cause, "needed by this")
    }

    /// Refuses a field that cannot stand with `other`, unless `other` is at fault itself or a finding shows it already.
    pub fn conflict(&mut self, place: Place, other: Place, problem: impl Display) -> Refusal<'_> {
        if self.is_refused(other) || self.is_refused(place) || self.opposed_paths.contains(&other.path()) {
            return Refusal::NONE;
        }
        self.opposed_paths.push(other.path());
        self.refuse(&CONFLICTING_FIELDS, place, problem).related(other, "conflicts with this")
    }

    /// The first of these fields that `parent` has. A second is refused.
    pub fn at_most_one<'p>(&mut self, parent: Place<'p>, names: &[&str]) -> Option<(&'p str, Place<'p>)> {
        let mut present = parent.entries().filter(|(name, place)| names.contains(name) && place.text() != Some(""));
        let (name, first) = present.next()?;
        if let Some((second_name, second)) = present.next() {
            self.refuse(&CONFLICTING_FIELDS, second, format_args!("cannot be set together with {name}"))
                .related(first, "conflicts with this")
                .help(format_args!("keep either {name} or {second_name}"));
        }
        Some((name, first))
    }

    pub fn exactly_one<'p>(&mut self, parent: Place<'p>, names: &[&str]) -> Option<(&'p str, Place<'p>)> {
        let found = self.at_most_one(parent, names);
        if found.is_none() {
            self.refuse(&MISSING_FIELD, parent, format_args!("needs one of {}", alternatives(names)))
                .with(|finding| finding.span(parent.key_span()))
                .help(format_args!("add {}", alternatives(names)));
        }
        found
    }

    /// Refuses each text that an earlier one repeats.
    pub fn unique<'p>(&mut self, places: impl Iterator<Item = Place<'p>> + Clone) {
        for_each_repeat(places.filter(|place| place.is_set()).map(|place| (place.string(), place)), |place, first| {
            self.duplicate(place, first, quoted(place.string())).help("change or remove one of the two");
        });
    }

    /// Refuses each item of `list` whose `field` an earlier item has.
    pub fn unique_by(&mut self, list: Place, field: &'static str) {
        self.unique(list.items().map(|item| item.key(field)));
    }

    pub fn duplicate(&mut self, place: Place, first: Place, what: impl Display) -> Refusal<'_> {
        if self.is_refused(first) {
            return Refusal::NONE;
        }
        self.refuse(&DUPLICATE_ENTRY, place, format_args!("repeats {what}")).related(first, "first used here")
    }

    /// Refuses a name that none of `declared` has. `noun` says what they name; `unused` is one that nothing names.
    pub fn undeclared<'p>(
        &mut self,
        place: Place,
        noun: &str,
        declared: impl Iterator<Item = Place<'p>> + Clone,
        unused: Option<Place<'p>>,
    ) {
        // A declaration with a bad name is the likelier fault, and has been blamed.
        if self.is_full() || unused.into_iter().chain(declared.clone().take(FEW)).any(|name| self.is_refused(name)) {
            return;
        }
        let names = declared.clone().map(Read::string);
        let similar = closest(place.string(), names.clone());
        let problem = format_args!("is {}, but the Pod declares no {noun} of that name", quoted(place.string()));
        let refusal = self.refuse(&UNDECLARED_NAME, place, problem);
        if let Some(name) = declared.clone().find(|name| Some(name.string()) == similar) {
            refusal.related(name, format_args!("a {noun} with a similar name")).suggest(place, name.string());
            return;
        }
        let help = match declared.count() {
            0 => format!("declare the {noun}, or remove this entry"),
            _ => format!("declare the {noun}, or use one that is declared: {}", listed(names)),
        };
        unused.into_iter().fold(refusal, |refusal, name| refusal.related(name, "nothing uses this one")).help(help);
    }
}

/// A finding under construction, or nothing when the field has been blamed already.
pub struct Refusal<'r> {
    finding: Option<&'r mut Finding>,
    minor: u8,
}

impl Refusal<'_> {
    pub const NONE: Self = Self { finding: None, minor: 0 };

    pub fn with(mut self, change: impl FnOnce(&mut Finding) -> &mut Finding) -> Self {
        self.finding = self.finding.map(change);
        self
    }

    pub fn help(self, help: impl Display) -> Self {
        self.with(|finding| finding.help(help.to_string()))
    }

    /// An absent field is not pointed at.
    pub fn related(self, place: Place, message: impl Display) -> Self {
        if place.exists() { self.with(|finding| finding.related(place, message.to_string())) } else { self }
    }

    /// Like [`Self::related`], for a key alone or a place in another object.
    pub fn related_span(self, span: Span, message: &str) -> Self {
        self.with(|finding| {
            finding.diagnostic.related.push(Related { span, message: message.into() });
            finding
        })
    }

    /// Offers `meant` for the value at `place`. The fix is safe when only the case differs.
    pub fn suggest(self, place: Place, meant: &str) -> Self {
        let fix = Fix::replace(place.value_span(), place.string(), meant);
        let fix = if meant.eq_ignore_ascii_case(place.string()) { fix } else { fix.unsafe_to_assume() };
        self.help(format_args!("did you mean {}?", quoted(meant))).with(|finding| finding.fix(fix))
    }

    pub fn at_most(self, severity: Severity) -> Self {
        self.with(|finding| finding.at_most(severity))
    }

    /// From 1.`minor` on, a feature gate lifts this check, so it is no longer certain.
    pub fn unless_gate(self, minor: u8, gate: &str) -> Self {
        if self.minor < minor {
            return self;
        }
        let symptom = format!("the API server refuses it, unless the feature gate {gate} is on");
        self.at_most(Severity::Warning).with(|finding| finding.symptom(symptom))
    }
}

/// Calls `on_repeat` with each place whose key an earlier one has, and that earlier place.
pub fn for_each_repeat<'p, K: Eq + Hash>(
    entries: impl Iterator<Item = (K, Place<'p>)> + Clone,
    mut on_repeat: impl FnMut(Place<'p>, Place<'p>),
) {
    if entries.size_hint().1.is_some_and(|most| most <= FEW) {
        for (position, (key, place)) in entries.clone().enumerate().skip(1) {
            if let Some((_, first)) = entries.clone().take(position).find(|(earlier, _)| *earlier == key) {
                on_repeat(place, first);
            }
        }
        return;
    }
    let mut seen = HashMap::default();
    for (position, (key, place)) in entries.enumerate() {
        let &mut (first_position, first) = seen.entry(key).or_insert((position, place));
        if first_position != position {
            on_repeat(place, first);
        }
    }
}

/// `$VARIABLE`, which `envsubst` fills in, or a word such as `TEAM_NAMESPACE`, which is left for `sed`.
fn is_filled_by_script(text: &str) -> bool {
    let is_stand_in = |word: &str| matches!(word, "NAME" | "NAMESPACE" | "ID" | "YOUR" | "REPLACE" | "PLACEHOLDER");
    let is_in_capitals = text.contains('_') && text.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    (is_in_capitals && text.split('_').any(is_stand_in))
        || text.as_bytes().windows(3).any(|bytes| bytes[0] == b'$' && bytes[1..].iter().all(u8::is_ascii_uppercase))
}

/// SOPS decrypts such a value before the server sees it.
pub fn is_encrypted(place: Place) -> bool {
    place.node().is_some_and(schema::is_encrypted)
}

/// `ports[0].name` for `spec.template.spec.containers[0].ports[0].name`.
fn last_steps(path: &str) -> &str {
    let mut depth = 0;
    let is_step = |character| {
        depth += i32::from(character == ']') - i32::from(character == '[');
        character == '.' && depth == 0
    };
    path.rmatch_indices(is_step).nth(1).map_or(path, |(at, _)| &path[at + 1..])
}

/// In quotes, and cut short when long.
pub fn quoted(text: &str) -> impl Display {
    struct Quoted<'t>(&'t str);
    impl Display for Quoted<'_> {
        fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            match self.0.char_indices().nth(MOST_QUOTED_CHARACTERS) {
                Some((end, _)) => write!(formatter, "{:?}...", &self.0[..end]),
                None => write!(formatter, "{:?}", self.0),
            }
        }
    }
    Quoted(text)
}

/// "a, b or c".
pub fn alternatives(words: &[&str]) -> String {
    match words {
        [others @ .., last] if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => words.concat(),
    }
}
