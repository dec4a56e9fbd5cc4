//! Drops the findings that a comment or an annotation accepts.

mod comments;
mod review;

use std::ops::Range;

use foldhash::HashMap;
use rayon::prelude::*;

use crate::diagnostic::{Diagnostic, Rule};
use crate::index::World;
use crate::model::Object;
use crate::rules::Finding;
use crate::source::{FileId, Span};
use crate::support::workers::TEXTS_PER_JOB;

const ANNOTATION: &str = "kubeseer/ignore";

/// One rule's name in one comment or annotation.
struct Suppression<'a> {
    span: Span,
    /// Empty if none is given.
    name: &'a str,
    /// `None` for an annotation, which covers its object.
    covers: Option<Range<usize>>,
    is_used: bool,
}

pub struct Suppressions<'a> {
    world: &'a World<'a>,
    all: Vec<Suppression<'a>>,
    /// Positions in `all`, in the order written.
    comments: HashMap<(FileId, &'a str), Vec<usize>>,
    /// Overlays share the annotations of their base.
    annotations: HashMap<(Span, &'a str), usize>,
    /// A finding counts once, in however many units it is dropped.
    dropped: HashMap<(&'static str, Span), Diagnostic>,
}

impl<'a> Suppressions<'a> {
    pub fn read(world: &'a World<'a>) -> Self {
        let (comments, annotations, dropped) = Default::default();
        let mut found = Self { world, all: Vec::new(), comments, annotations, dropped };
        // Few files hold the word, which both the comment and the annotation start with.
        let (mark, files) = (memchr::memmem::Finder::new("kubeseer"), world.sources.iter().collect::<Vec<_>>());
        let files = files.into_par_iter().with_min_len(TEXTS_PER_JOB);
        let marked: Vec<_> = files.filter(|file| mark.find(file.text.as_bytes()).is_some()).collect();
        if marked.is_empty() {
            return found;
        }
        for file in marked {
            for comment in comments::comments(file) {
                for name in names(comment.list.unwrap_or_default()) {
                    found.comments.entry((file.id, name)).or_default().push(found.all.len());
                    let (span, covers) = (file.span(comment.range.clone()), Some(comment.covers.clone()));
                    found.all.push(Suppression { span, name, covers, is_used: false });
                }
            }
        }
        for (span, list) in world.clusters.iter().flat_map(|applied| &applied.objects).filter_map(annotation) {
            for name in names(list) {
                found.annotations.entry((span, name)).or_insert_with(|| {
                    found.all.push(Suppression { span, name, covers: None, is_used: false });
                    found.all.len() - 1
                });
            }
        }
        found
    }

    /// By file and line.
    pub fn into_dropped(self) -> Vec<Diagnostic> {
        let mut dropped: Vec<_> = self.dropped.into_values().collect();
        super::merge::sort(&mut dropped, self.world.sources);
        dropped
    }

    /// Before units are merged, since an overlay may annotate its own copy of an object.
    pub fn drop_annotated(&mut self, findings: &mut Vec<Finding>) {
        if !self.annotations.is_empty() {
            findings.retain(|it| !self.annotation_for(it).is_some_and(|at| self.accept(&it.diagnostic, &[at])));
        }
    }

    fn annotation_for(&self, finding: &Finding) -> Option<usize> {
        let (span, _) = annotation(self.world.object(finding.subject()))?;
        self.annotations.get(&(span, finding.diagnostic.rule.id)).copied()
    }

    pub fn is_annotated(&self, finding: &Finding) -> bool {
        self.annotation_for(finding).is_some() && !finding.diagnostic.is_internal_error()
    }

    /// For a few findings in any order.
    pub fn is_commented(&self, diagnostic: &Diagnostic) -> bool {
        let is_covered = self.covering(diagnostic, diagnostic.span).next().is_some();
        !diagnostic.is_internal_error() && (is_covered || !self.covering_template(diagnostic).is_empty())
    }

    fn covering(&self, diagnostic: &Diagnostic, span: Span) -> impl Iterator<Item = usize> {
        let comments = self.comments.get(&(span.file, diagnostic.rule.id)).into_iter().flatten().copied();
        comments.filter(move |position| {
            self.all[*position].covers.as_ref().is_some_and(|lines| lines.contains(&span.range().start))
        })
    }

    /// A finding at a value is also covered from the template that prints it, and from that template's output.
    fn covering_template(&self, diagnostic: &Diagnostic) -> Vec<usize> {
        let template = diagnostic
            .rendered
            .and_then(|span| self.world.sources.authorship(span))
            .map(|authorship| authorship.template);
        diagnostic.rendered.into_iter().chain(template).flat_map(|span| self.covering(diagnostic, span)).collect()
    }

    /// Takes findings that are ordered by position within each file.
    pub fn drop_commented(&mut self, diagnostics: &mut Vec<Diagnostic>) {
        if self.comments.is_empty() {
            return;
        }
        diagnostics.retain(|diagnostic| !self.accept(diagnostic, &self.covering_template(diagnostic)));
        // For each file and rule: how many of its comments have been passed, and those that still cover.
        let mut sweeps: HashMap<(FileId, &str), (usize, Vec<usize>)> = HashMap::default();
        diagnostics.retain(|diagnostic| {
            let (key, offset) = ((diagnostic.span.file, diagnostic.rule.id), diagnostic.span.start as usize);
            let Some(written) = self.comments.get(&key) else { return true };
            let covers = |position: &usize| self.all[*position].covers.clone().unwrap_or_default();
            let (passed, covering) = sweeps.entry(key).or_default();
            let reached = written.partition_point(|position| covers(position).start <= offset).max(*passed);
            covering.extend(&written[std::mem::replace(passed, reached)..reached]);
            covering.retain(|position| offset < covers(position).end);
            !self.accept(diagnostic, covering)
        });
    }

    fn accept(&mut self, diagnostic: &Diagnostic, positions: &[usize]) -> bool {
        let is_accepted = !positions.is_empty() && !diagnostic.is_internal_error();
        if is_accepted {
            positions.iter().for_each(|&position| self.all[position].is_used = true);
            let kept = self.dropped.entry((diagnostic.rule.id, diagnostic.span)).or_insert_with(|| diagnostic.clone());
            kept.relevance = kept.relevance.max(diagnostic.relevance);
        }
        is_accepted
    }
}

fn annotation(object: &Object) -> Option<(Span, &str)> {
    let entry = object.node.get_path(&["metadata", "annotations"])?.entry(ANNOTATION)?;
    Some((entry.span(), entry.value.text()?))
}

/// At least one, so that an empty list can be reported.
fn names(list: &str) -> Vec<&str> {
    let words = list.split([',', ' ', '\n']).filter(|word| !word.is_empty());
    let names: Vec<_> = words.map(Rule::id_in).collect();
    if names.is_empty() { vec![""] } else { names }
}
