use foldhash::{HashMap, HashMapExt};

use crate::diagnostic::Severity;
use crate::discover::UnitKind;
use crate::rules::prelude::*;
use crate::schema::is_same;

check!(admission / "duplicate-object", unit: check);

/// Two files that share this many objects are alternatives, such as two editions of one installer.
const SHARED_BY_ALTERNATIVES: usize = 3;

fn check(unit: &Index, report: &mut Report) {
    let mut latest = HashMap::with_capacity(unit.objects.len());
    let named = unit.objects.iter().filter(|object| !object.name.is_empty() && !object.kind.is_empty());
    let pairs: Vec<_> =
        named.filter_map(|it| Some((latest.insert((&it.name, &it.namespace, &it.kind, &it.group), it)?, it))).collect();

    let files = |&(earlier, later): &(&Object, &Object)| (earlier.node.span().file, later.node.span().file);
    let mut shared: HashMap<_, usize> = HashMap::new();
    pairs.iter().for_each(|pair| *shared.entry(files(pair)).or_default() += 1);
    // One repeat is a slip. Several pairs of files with repeats make a folder of examples.
    let is_of_examples =
        unit.unit.kind == UnitKind::Folder && shared.keys().filter(|(one, other)| one != other).count() > 1;
    for pair @ &(earlier, later) in &pairs {
        let (first, second) = files(pair);
        let are_alternatives = first != second
            && (is_of_examples || shared[&(first, second)] >= SHARED_BY_ALTERNATIVES)
            && !unit.options.complete;
        // Files often repeat the Namespace that they need.
        let is_harmless = are_alternatives || (later.is("", "Namespace") && is_same(&earlier.node, &later.node));
        report
            .add(
                if is_harmless { Severity::Note } else { Severity::Warning },
                later,
                format!("{later} is defined twice"),
            )
            .label("applied last")
            .related(earlier, "also defined here")
            .symptom("kubectl applies both and the last one wins; Kustomize and Flux refuse the pair")
            .help("remove one, or give it another name");
    }
}
