//! The custom APIs that a cluster serves, as far as its units tell. Charts ask `.Capabilities` for them.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::render::Rendered;
use crate::render::helm::defined_by;

/// By cluster, as `GROUP/VERSION` and `GROUP/VERSION/KIND`.
pub struct ServedApis<'a>(HashMap<&'a str, BTreeSet<String>>);

impl<'a> ServedApis<'a> {
    /// A cluster has the CRDs that it gets, and those of all that it gets.
    pub fn new(units: impl Iterator<Item = &'a Rendered>) -> Self {
        let (mut served, mut seen) = (HashMap::<_, BTreeSet<_>>::default(), HashSet::default());
        for rendered in units {
            let Some(membership) = &rendered.membership else { continue };
            let apis = served.entry(membership.cluster.as_str()).or_default();
            for object in &rendered.unit.objects {
                apis.extend(defined_by(object));
                let Some((version, kind)) = object.get_str("apiVersion").zip(object.get_str("kind")) else { continue };
                let is_custom = version.split_once('/').is_some_and(|(group, _)| group.contains('.'));
                if is_custom && seen.insert((&membership.cluster, version, kind)) {
                    apis.extend([version.to_owned(), format!("{version}/{kind}")]);
                }
            }
        }
        Self(served)
    }

    /// All of the unit's cluster, if its charts have missed one of them.
    pub fn if_missed_by(&self, rendered: &Rendered) -> Option<Vec<String>> {
        let apis = self.0.get(rendered.membership.as_ref()?.cluster.as_str())?;
        rendered.absent_apis.iter().any(|api| apis.contains(api)).then(|| apis.iter().cloned().collect())
    }
}
