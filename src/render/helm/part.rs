//! The charts of one release: the chart itself and, under their aliases, all that it depends on.

use std::sync::Arc;

use ecow::EcoString;

use super::chart::Chart;
use super::library::Library;
use super::metadata::Dependency;
use super::refusal::{Refusal, unchecked};
use super::release::Release;
use super::values::at_path;
use crate::render::template::{Data, Machine, Map};
use crate::source::{Author, Span};
use crate::support::limits;

pub struct Part {
    pub chart: Arc<Chart>,
    pub name: EcoString,
    /// As in `shop/charts/db`.
    pub path: String,
    pub defaults: Map,
    pub children: Vec<Self>,
    /// The positions of the dependencies that are not at hand.
    pub missing: Vec<usize>,
    /// The keys of the dependencies that a condition or a tag turns off.
    pub disabled: Vec<EcoString>,
    /// The user's line that brings it in.
    pub requested_at: Span,
    pub is_foreign: bool,
}

pub struct Assembler<'a, 'm, 's> {
    pub library: &'a Library<'s>,
    pub release: &'a Release,
    pub machine: &'a mut Machine<'m, 's>,
    pub parts: usize,
}

impl<'s> Assembler<'_, '_, 's> {
    pub fn root(&mut self, chart: Arc<Chart>) -> Result<Part, Refusal> {
        let fetched_for = self.release.fetched_for;
        let requested_at = fetched_for.unwrap_or(chart.heading);
        let mut root = self.part(&chart, chart.metadata.name.clone(), None, requested_at)?;
        root.is_foreign = fetched_for.is_some();
        self.add_children(&mut root, 0)?;
        Ok(root)
    }

    fn part(&mut self, chart: &Arc<Chart>, name: EcoString, parent: Option<&Part>, at: Span) -> Result<Part, Refusal> {
        self.parts += 1;
        if self.parts > limits::CHART_PARTS {
            return Err(unchecked(
                at,
                format!("the release has more than the limit of {} charts", limits::CHART_PARTS),
            ));
        }
        let defaults = Map::default();
        if let Some(values) = chart.values.as_ref().filter(|_| parent.is_some() || !self.release.drops_defaults) {
            values.merge_into(&defaults, Author::Default, self.release, self.machine)?;
        }
        Ok(Part {
            chart: chart.clone(),
            path: parent.map_or_else(|| name.to_string(), |parent| format!("{}/charts/{name}", parent.path)),
            name,
            defaults,
            children: Vec::new(),
            missing: Vec::new(),
            disabled: Vec::new(),
            requested_at: parent.filter(|parent| parent.is_foreign).map_or(at, |parent| parent.requested_at),
            is_foreign: parent
                .is_some_and(|parent| parent.is_foreign || chart.is_packed || self.library.is_shelved(&chart.folder)),
        })
    }

    fn add_children(&mut self, parent: &mut Part, depth: usize) -> Result<(), Refusal> {
        let chart = parent.chart.clone();
        if depth > limits::CHART_DEPTH {
            let message = format!(
                "charts depend on one another in a circle, or past the limit of {} levels",
                limits::CHART_DEPTH
            );
            return Err(unchecked(parent.requested_at, message));
        }
        let mut found = Vec::new();
        let mut unlisted = chart.vendored.clone();
        for (position, dependency) in chart.metadata.dependencies.iter().enumerate() {
            match self.resolve(&chart, dependency)? {
                Some(inner) => found.push((inner, dependency.key.clone(), dependency.span)),
                // Helm looks for missing ones only in the chart that is installed.
                None if chart.is_packed && depth > 0 => {}
                None => parent.missing.push(position),
            }
            unlisted.retain(|inner| inner.metadata.name != dependency.name);
        }
        found.extend(
            unlisted.into_iter().map(|inner| (inner.clone(), inner.metadata.name.clone(), parent.requested_at)),
        );
        for (inner, name, span) in found {
            let mut child = self.part(&inner, name, Some(parent), span)?;
            self.add_children(&mut child, depth + 1)?;
            parent.children.push(child);
        }
        Ok(())
    }

    /// A copy of another version is what Helm would use, unless its dependencies are built anew.
    fn resolve(&self, chart: &Chart, dependency: &Dependency) -> Result<Option<Arc<Chart>>, Refusal> {
        let mut copies = chart.vendored.iter().filter(|inner| inner.metadata.name == dependency.name);
        let fitting = copies.clone().find(|inner| dependency.allows(&inner.metadata.version));
        // A packed copy of a chart of this project is only as new as the last build.
        let has_source = !chart.is_packed && dependency.repository().starts_with("file://");
        if let Some(copy) = fitting.filter(|copy| !(has_source && copy.is_packed)) {
            return Ok(Some(copy.clone()));
        }
        Ok(self.library.fetch(chart, dependency).transpose()?.or_else(|| fitting.or(copies.next()).cloned()))
    }
}

impl Part {
    pub fn enabled_children(&self) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(|child| !self.disabled.contains(&child.name))
    }

    pub fn enabled_dependencies(&self) -> impl Iterator<Item = &Dependency> {
        self.chart.metadata.dependencies.iter().filter(|dependency| !self.disabled.contains(&dependency.key))
    }

    /// Itself first.
    pub fn enabled(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.enabled_children().flat_map(Self::enabled)).collect()
    }

    pub fn all(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.children.iter().flat_map(Self::all)).collect()
    }

    pub fn missing(&self) -> impl Iterator<Item = &Dependency> {
        self.missing.iter().map(|position| &self.chart.metadata.dependencies[*position])
    }

    /// `values` are those of the whole release, in which this chart's lie below `prefix`.
    pub fn apply_switches(&mut self, values: &Map, prefix: &str, machine: &mut Machine) {
        let mut switch = |holder: &Map, path: String| {
            let value = at_path(holder, &path)?;
            machine.note_read(value.origin);
            if let Data::Bool(is_on) = value.data { Some(is_on) } else { None }
        };
        for dependency in &self.chart.metadata.dependencies {
            let tag = |tag: EcoString| {
                switch(values, format!("tags.{tag}")).or_else(|| switch(&self.defaults, format!("tags.{tag}")))
            };
            let by_tags = dependency.tags().into_iter().filter_map(tag).max();
            let by_condition =
                dependency.conditions().iter().find_map(|path| switch(values, format!("{prefix}{path}")));
            if by_condition.or(by_tags) == Some(false) {
                self.disabled.push(dependency.key.clone());
            }
        }
        for child in &mut self.children {
            let prefix = format!("{prefix}{}.", child.name);
            child.apply_switches(values, &prefix, machine);
        }
    }

    pub fn has_switches(&self) -> bool {
        let is_switched =
            |dependency: &Dependency| !dependency.conditions().is_empty() || !dependency.tags().is_empty();
        self.all().iter().any(|part| part.chart.metadata.dependencies.iter().any(is_switched))
    }
}
