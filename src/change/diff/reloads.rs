//! Workloads that Reloader or Wave restarts, because a ConfigMap or a Secret that they read changes.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::objects::Difference;
use super::pairs::Comparison;
use super::updates;
use crate::engine::Member;
use crate::model::{Object, ObjectId, Workload};
use crate::rules::is_reloaded;

pub struct Reload<'a> {
    pub member: Member<'a>,
    pub workload: &'a Object,
    pub causes: Vec<&'a Object>,
}

pub fn reloads<'a>(comparison: &Comparison<'a>, differences: &[Difference<'a>]) -> BTreeMap<ObjectId, Reload<'a>> {
    let mut changed: HashMap<usize, HashMap<_, &Object>> = HashMap::default();
    for difference in differences.iter().filter(|difference| difference.old.is_some()) {
        let Some((config, member)) = difference.new.zip(difference.units.new) else { continue };
        let has_other_data = difference.fields.iter().any(|field| field.keys().first() != Some(&"metadata"));
        if has_other_data && (config.is("", "ConfigMap") || config.is("", "Secret")) {
            let key = (config.kind.to_string(), config.namespace(), config.name.to_string());
            changed.entry(member.position.0).or_default().insert(key, config);
        }
    }
    let mut reloads = BTreeMap::new();
    for member in comparison.pairs.iter().filter_map(|pair| pair.old.and(pair.new)) {
        let Some(configs) = changed.get(&member.position.0) else { continue };
        for workload in member.objects.iter().filter(|object| updates::rolls(object)).filter_map(Workload::of) {
            let (object, mut causes) = (workload.object, Vec::<&Object>::new());
            for reference in workload.config_references() {
                let key = (reference.kind.name().to_owned(), object.namespace(), reference.name.to_string());
                let config = configs.get(&key).filter(|config| is_reloaded(&workload, &reference, config));
                causes.extend(config.filter(|config| causes.iter().all(|known| known.id != config.id)));
            }
            reloads.extend((!causes.is_empty()).then_some((object.id, Reload { member, workload: object, causes })));
        }
    }
    reloads
}
