//! Whether an object that is not at hand may be in a part that could not be read.

use ecow::EcoString;
use foldhash::HashMap;

use super::Index;
use crate::discover::Gap;

/// For each namespace that has a gap, the position of its unit and its position there.
struct GapsByNamespace(HashMap<Option<EcoString>, (usize, usize)>);

impl<'a> Index<'a> {
    /// A part of the unit that could not be read, and may hold objects of this namespace.
    pub fn gap_in(&self, namespace: Option<&str>) -> Option<&'a Gap> {
        self.unit
            .gaps
            .iter()
            .find(|gap| gap.namespace.as_deref().zip(namespace).is_none_or(|(hidden, it)| hidden == it))
    }

    /// A chart fills its namespace for every unit. A gap of unknown extent counts for others only under `--complete`,
    /// where absence would otherwise be an error.
    pub(super) fn gap_elsewhere(&self, namespace: Option<&str>) -> Option<&'a Gap> {
        let units = self.world.units;
        let gaps = self.world.memo(|| {
            let mut first = HashMap::default();
            for (unit, applied) in units.iter().enumerate() {
                for (position, gap) in applied.unit.gaps.iter().enumerate() {
                    first.entry(gap.namespace.clone()).or_insert((unit, position));
                }
            }
            GapsByNamespace(first)
        });
        let named = namespace.and_then(|namespace| gaps.0.get(&Some(namespace.into())));
        let (unit, position) = named.or_else(|| gaps.0.get(&None).filter(|_| self.options.complete))?;
        Some(&units[*unit].unit.gaps[*position])
    }
}
