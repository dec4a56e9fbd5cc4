//! A chart that lies in a folder of another git repository.

use super::fields::is_template;
use super::locate::{Reference, Whereabouts};
use super::request::Draft;
use crate::render::helm::Release;
use crate::render::{Cause, Gap, Remote};
use crate::source::Span;

impl Draft<'_> {
    /// For a reference that [`Self::locate`] has just left a gap for. With `None`, the unit still has a gap.
    pub fn release_in_repository(
        &mut self,
        reference: &Reference,
        [url, revision]: [&str; 2],
        named_at: Span,
    ) -> Option<Release> {
        let (project, path) = (self.locator.project, reference.path_text());
        let is_open = url.is_empty() || [url, revision, path].into_iter().any(is_template);
        let is_own = reference.origin == Whereabouts::ThisRepository
            || self.request.missing.iter().any(|missing| missing.is_local && missing.source == reference.source);
        if is_open || is_own {
            return None;
        }
        let repository = Remote::Git { url: url.to_owned(), revision: revision.to_owned() };
        let gaps = &mut self.request.unit.gaps;
        let Some(checkout) = project.locate_repository(&repository) else {
            let unfetched = Gap::new(Cause::RemoteChart, format!("the chart {path} of {repository} is not fetched"));
            let gap = gaps.last_mut()?;
            *gap = Gap { wanted: vec![repository], namespace: gap.namespace.take(), ..unfetched };
            return None;
        };
        let folder = project.tree().filesystem.real_path(&checkout.join(path.trim_start_matches('/'))).ok();
        let Some(folder) = folder.filter(|folder| folder.starts_with(&checkout) && project.is_chart(folder)) else {
            gaps.last_mut()?.reason = format!("{repository} has no chart at {path}");
            return None;
        };
        gaps.pop();
        self.request.missing.retain(|missing| missing.source != reference.source);
        Some(Release { fetched_for: Some(named_at), ..Release::new(&folder) })
    }
}
