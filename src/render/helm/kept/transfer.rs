//! Moves spans between the texts of a run and those of a render that was made apart.

use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;

use crate::render::Rendering;
use crate::render::helm::{FinalValues, Release, Values};
use crate::source::{FileId, FileTree, Mark, Provenance, Sources, Span, Trail, Written};

/// The release as it reads where the files that it points into are loaded first, in the order returned. `None` if it
/// points into text that no file holds.
pub fn set_apart<'s>(release: &Release, tree: &FileTree<'s>) -> Option<(Release, Vec<&'s Path>)> {
    let inputs = RefCell::new(Vec::new());
    let moved = |span: Span| {
        let mut inputs = inputs.borrow_mut();
        let position = inputs.iter().position(|file| *file == span.file).unwrap_or_else(|| {
            inputs.push(span.file);
            inputs.len() - 1
        });
        Span { file: FileId::at(position), ..span }
    };
    let mut apart = release.clone();
    for values in &mut apart.values {
        match values {
            Values::Inline(node) | Values::Secret(node) | Values::InChart { path: node, .. } => node.move_spans(&moved),
            Values::File(_) | Values::Unknown => {}
            Values::Rendered(_) => return None,
        }
    }
    apart.settings.iter_mut().for_each(|setting| setting.span = setting.span.map(moved));
    apart.fetched_for = apart.fetched_for.map(moved);
    let path_of = |id| {
        let path = tree.sources.file(id).path.as_deref()?;
        tree.load(path).is_ok_and(|file| file.id == id).then_some(path)
    };
    Some((apart, inputs.into_inner().into_iter().map(path_of).collect::<Option<_>>()?))
}

/// Adds the render's texts to the run, and returns the rendering as it would be had the run made it.
pub fn take_over(rendering: &Rendering, sources: &Sources, tree: &FileTree) -> Option<Rendering> {
    let mut ids = Vec::new();
    let mut provenances: Vec<(&Arc<Provenance>, Arc<Provenance>)> = Vec::new();
    // A template's output comes after every text that it was made from.
    for file in sources.iter() {
        let own = match (&file.path, file.trail()) {
            (Some(path), _) => tree.load(path).ok()?,
            (None, None) => tree.add_packed(file.name.clone(), &file.text, file.encoding),
            (None, Some(Trail { marks, provenance, requested_at })) => {
                if provenances.last().is_none_or(|(original, _)| !Arc::ptr_eq(original, provenance)) {
                    provenances.push((provenance, Arc::new(moved_provenance(provenance, &ids))));
                }
                let trail = Trail {
                    marks: marks.iter().map(|mark| Mark { template: moved(mark.template, &ids), ..*mark }).collect(),
                    provenance: provenances.last()?.1.clone(),
                    requested_at: moved(*requested_at, &ids),
                };
                tree.sources.add_rendered(file.name.clone(), file.text.clone(), trail)
            }
        };
        file.hidden().into_iter().for_each(|range| own.hide(range));
        ids.push(own.id);
    }
    Some(moved_rendering(rendering.clone(), &ids))
}

fn moved_file(file: FileId, ids: &[FileId]) -> FileId {
    debug_assert!(
        file.position() < ids.len() || file.position() == u32::MAX as usize,
        "a text is used before it is added"
    );
    ids.get(file.position()).copied().unwrap_or(file)
}

fn moved(span: Span, ids: &[FileId]) -> Span {
    Span { file: moved_file(span.file, ids), ..span }
}

fn moved_provenance(provenance: &Provenance, ids: &[FileId]) -> Provenance {
    let moved_written = |written: &Written| Written {
        key: written.key.map(|key| moved(key, ids)),
        value: moved(written.value, ids),
        ..*written
    };
    Provenance {
        written: provenance.written.iter().map(moved_written).collect(),
        foreign: provenance.foreign.iter().map(|file| moved_file(*file, ids)).collect(),
        ..*provenance
    }
}

fn moved_rendering(mut rendering: Rendering, ids: &[FileId]) -> Rendering {
    let moved = |span| moved(span, ids);
    // Each field is named, so that a new one with spans cannot be overlooked.
    let Rendering { objects, diagnostics, gaps, values, charts: _, files: _, absent_apis: _ } = &mut rendering;
    objects.iter_mut().for_each(|object| object.move_spans(&moved));
    let regressions = gaps.iter_mut().filter_map(|gap| gap.regression.as_deref_mut());
    for diagnostic in diagnostics.iter_mut().chain(regressions) {
        diagnostic.spans_mut().for_each(|span| *span = moved(*span));
    }
    if let Some(values) = values {
        let FinalValues { tree, documents, templates, is_partial: _ } = Arc::make_mut(values);
        tree.move_spans(&moved);
        documents.iter_mut().for_each(|(document, _)| document.move_spans(&moved));
        templates.iter_mut().for_each(|(file, _)| *file = moved_file(*file, ids));
    }
    rendering
}
