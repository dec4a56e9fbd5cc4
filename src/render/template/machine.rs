//! The state of one render.

use std::hash::BuildHasher;
use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError};

use ecow::EcoString;
use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use hashbrown::HashTable;
use regex::Regex;

use super::ast::{Body, Template};
use super::budget::Budget;
use super::failure::{Failure, Fault, Outcome};
use super::functions::Program;
use super::parse::{parse, parse_from};
use super::scan::{Parsed, SyntaxError};
use super::text::Text;
use super::value::{Data, Value};
use crate::schema::translate_go_regex;
use crate::source::{Doubt, FileId, Mark, Origin, Role, SourceFile, Sources, Span, Written};

/// Patterns are often made from values, and each one that is kept takes memory.
const MOST_PATTERNS: usize = 512;
const PATTERN_BYTES: usize = 2 << 20;

/// What lies outside the templates.
pub trait Host {
    /// The function `lookup`, with its four arguments.
    fn lookup(&self, arguments: [&str; 4]) -> Value;

    fn program(&self) -> Program {
        Program::Helm
    }

    /// What `action` gets for a key that the map lacks, if that is not nil.
    fn missing_key(&self, _holder: &Value, _key: &str, _action: Span) -> Option<Value> {
        None
    }

    /// Whether any map may have more keys than it shows.
    fn may_lack_keys(&self) -> bool {
        false
    }

    /// For the functions that read files.
    fn find(&self, _path: &str) -> Found {
        Found::Unknown
    }
}

/// What lies at a path.
pub enum Found {
    File(FileId),
    /// The names in it, each with whether it is a folder.
    Folder(Vec<(String, bool)>),
    Nothing,
    Unknown,
}

/// What all renders of a run share, so that a text is parsed once, however many copies of it there are.
#[derive(Default)]
pub struct Cache {
    templates: Mutex<HashTable<Known>>,
    hasher: RandomState,
    patterns: Mutex<HashMap<EcoString, Option<Arc<Regex>>>>,
}

/// The hash of a text, the first file that held it, and its tree.
type Known = (u64, FileId, Parsed<Arc<Template>>);

impl Cache {
    pub fn template(&self, file: &SourceFile, sources: &Sources) -> Outcome<Arc<Template>> {
        let templates = || self.templates.lock().unwrap_or_else(PoisonError::into_inner);
        let hash = self.hasher.hash_one(&file.text);
        let is_same = |(_, first, _): &Known| *first == file.id || sources.file(*first).text == file.text;
        let known = templates().find(hash, is_same).map(|(_, _, parsed)| parsed.clone());
        let parsed = known.unwrap_or_else(|| {
            let fresh = parse(&file.text).map(Arc::new);
            templates().entry(hash, is_same, |(hash, ..)| *hash).or_insert((hash, file.id, fresh)).get().2.clone()
        });
        parsed.map_err(|error| malformed(error, file))
    }

    pub(super) fn pattern(&self, source: &str, budget: &Budget) -> Outcome<Option<Arc<Regex>>> {
        let patterns = || self.patterns.lock().unwrap_or_else(PoisonError::into_inner);
        // Charged also when it is known, so that the cost does not depend on other renders.
        budget.step(16 + source.len())?;
        if let Some(known) = patterns().get(source) {
            return Ok(known.clone());
        }
        let compile = |text: String| regex::RegexBuilder::new(&text).size_limit(PATTERN_BYTES).build().ok();
        let compiled = translate_go_regex(source).and_then(compile).map(Arc::new);
        let mut patterns = patterns();
        if patterns.len() >= MOST_PATTERNS {
            patterns.clear();
        }
        Ok(patterns.entry(source.into()).or_insert(compiled).clone())
    }
}

fn malformed(error: SyntaxError, file: &SourceFile) -> Box<Failure> {
    let mut failure = Failure::new(Fault::Template, error.message);
    failure.spans.push(file.span(error.at.range()));
    failure
}

/// The text that a body's offsets count in.
#[derive(Clone)]
pub(super) enum Backing<'s> {
    File(&'s SourceFile),
    /// The argument of `tpl`.
    Value(Rc<Text>),
}

#[derive(Clone)]
pub(super) struct Callable<'s> {
    pub backing: Backing<'s>,
    pub body: Arc<Body>,
}

/// A `false` or a `0` that `default` took for no value.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Swallowed {
    pub origin: Origin,
    pub action: Span,
    pub is_switch: bool,
    /// As that of the default.
    pub is_same_type: bool,
}

pub struct Machine<'m, 's> {
    pub budget: Budget,
    pub written: Vec<Written>,
    /// For each written value, whether the output may depend on it.
    pub is_read: Vec<bool>,
    pub swallowed: HashSet<Swallowed>,
    /// Some values could not be read. They are taken to have whatever a template would fail without.
    pub tolerates_unset: bool,
    /// The first failure that it has gone past for that reason.
    pub tolerated: Option<Box<Failure>>,
    pub sources: &'s Sources,
    pub(super) cache: &'m Cache,
    pub(super) host: &'m dyn Host,
    pub(super) templates: HashMap<EcoString, Callable<'s>>,
    pub(super) parsed_values: HashMap<String, Arc<Template>>,
    pub(super) variables: Vec<Value>,
    pub(super) action: Span,
    /// The last action that says where a value goes.
    pub(super) site: Span,
    /// Of the conditions that led here.
    pub(super) control: Doubt,
    pub(super) depth: usize,
    /// The state of the stand-ins for random values.
    pub(super) dice: u64,
}

impl<'m, 's> Machine<'m, 's> {
    /// `start` stands for the chart until an action runs.
    pub fn new(sources: &'s Sources, cache: &'m Cache, host: &'m dyn Host, budget: Budget, start: Span) -> Self {
        Self {
            budget,
            written: Vec::new(),
            is_read: Vec::new(),
            swallowed: HashSet::default(),
            tolerates_unset: false,
            tolerated: None,
            sources,
            cache,
            host,
            templates: HashMap::default(),
            parsed_values: HashMap::default(),
            variables: Vec::new(),
            action: start,
            site: start,
            control: Doubt::NONE,
            depth: 0,
            dice: 0,
        }
    }

    pub fn record(&mut self, written: Written) -> Origin {
        self.written.push(written);
        self.is_read.push(false);
        Origin::at(self.written.len() - 1)
    }

    /// A later definition of a name wins.
    pub fn add(&mut self, name: &str, file: FileId) -> Outcome<()> {
        let file = self.sources.file(file);
        let template = self.cache.template(file, self.sources)?;
        self.add_parsed(name, file, &template)
    }

    /// A part of a file, with the functions of the host's program.
    pub fn add_part(&mut self, name: &str, part: Span) -> Outcome<()> {
        let file = self.sources.file(part.file);
        let parsed = parse_from(&file.text[..part.end as usize], part.start as usize, self.host.program());
        self.add_parsed(name, file, &parsed.map_err(|error| malformed(error, file))?)
    }

    fn add_parsed(&mut self, name: &str, file: &'s SourceFile, template: &Template) -> Outcome<()> {
        let backing = Backing::File(file);
        self.templates.insert(name.into(), Callable { backing: backing.clone(), body: template.main.clone() });
        self.define(template, &backing);
        self.budget.step(1 + template.definitions.len())
    }

    /// Returns what the definitions replace.
    pub(super) fn define(
        &mut self,
        template: &Template,
        backing: &Backing<'s>,
    ) -> Vec<(EcoString, Option<Callable<'s>>)> {
        let mut replaced = Vec::new();
        for (name, body) in &template.definitions {
            if !body.is_blank || !self.templates.contains_key(name) {
                let callable = Callable { backing: backing.clone(), body: body.clone() };
                replaced.push((name.clone(), self.templates.insert(name.clone(), callable)));
            }
        }
        replaced
    }

    pub fn note_read(&mut self, origin: Origin) {
        if let Some(is_read) = origin.position().and_then(|position| self.is_read.get_mut(position)) {
            *is_read = true;
        }
    }

    pub(super) fn note_read_whole(&mut self, value: &Value, depth: usize) -> Outcome<()> {
        self.note_read(value.origin);
        let depth = self.budget.descend(depth)?;
        match &value.data {
            Data::List(list) => list.items.iter().try_for_each(|item| self.note_read_whole(item, depth)),
            Data::Map(map) => map.entries().values().try_for_each(|item| self.note_read_whole(item, depth)),
            _ => Ok(()),
        }
    }

    pub(super) fn is_true(&mut self, value: &Value) -> bool {
        // A map is true because of its only key, whatever that is called.
        if let Some(entries) = value.as_map().map(|map| map.entries()).filter(|entries| entries.len() == 1) {
            entries.values().for_each(|only| self.note_read(only.origin));
        }
        value.is_true()
    }

    /// The entry of a map, if it has one.
    pub(super) fn entry(&mut self, holder: &Value, key: &str) -> Option<Value> {
        let mut value = holder.as_map()?.get(key)?;
        self.note_read(value.origin);
        if matches!(value.data, Data::Absent) {
            value.data = Data::Nil;
        }
        Some(value.doubted(holder.doubt.only(Doubt::STAND_IN)))
    }

    pub(super) fn mark_of(&self, value: &Value, role: Role) -> Mark {
        let template = if value.origin.is_some() { self.site } else { self.action };
        Mark { at: 0, template, origin: value.origin, line: 0, role, doubt: value.doubt | self.control }
    }

    /// For text that a function adds.
    pub(super) fn own_mark(&self) -> Mark {
        self.mark_of(&Value::default(), Role::Printed)
    }

    /// Says that what `out` gets next is made from `value`, though not byte for byte.
    pub(super) fn mark_derived(&self, value: &Value, role: Role, out: &mut Text) {
        let mut own = self.mark_of(value, role);
        if let Data::Marked(text) = &value.data {
            let before = out.marks.len();
            for mark in text.marks.iter().filter(|mark| mark.origin.is_some()) {
                out.mark(Mark { role: Role::Printed, doubt: mark.doubt | value.doubt.without(Doubt::UNSET), ..*mark });
            }
            if out.marks.len() > before {
                return;
            }
            own.template =
                text.marks.iter().find(|mark| mark.role == Role::Literal).map_or(own.template, |mark| mark.template);
            own.role = Role::Printed;
        }
        out.mark(own);
    }
}
