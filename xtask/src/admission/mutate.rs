//! Small random changes to a manifest, like those that people make.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};

use super::seeds::Seed;
use super::values;

pub struct Mutator {
    random: Rng,
    /// For each sort of mapping, the fields that it has in any seed, with their values.
    fields: BTreeMap<String, BTreeMap<String, Vec<Value>>>,
}

/// A value inside a manifest.
struct Site {
    /// A JSON pointer.
    pointer: String,
    /// The field that holds it, or its list.
    field: String,
    /// The sort of mapping that has this field.
    sort: String,
}

impl Mutator {
    pub fn new(random_seed: u64, seeds: &[Seed]) -> Self {
        let mut fields: BTreeMap<_, BTreeMap<_, Vec<Value>>> = BTreeMap::new();
        for seed in seeds {
            for site in sites(&seed.object).into_iter().filter(|site| site.pointer.ends_with(&escaped(&site.field))) {
                let known = fields.entry(site.sort).or_default().entry(site.field).or_default();
                known.extend(seed.object.pointer(&site.pointer).filter(|value| !known.contains(value)).cloned());
            }
        }
        Self { random: Rng::with_seed(random_seed), fields }
    }

    pub fn chance(&mut self, percent: u8) -> bool {
        self.random.u8(..100) < percent
    }

    /// The larger of two, so that a seed with more fields gets more mutations.
    pub fn pick_seed<'a>(&mut self, seeds: &[&'a Seed]) -> &'a Seed {
        let [one, other] = [(); 2].map(|()| seeds[self.random.usize(..seeds.len())]);
        if sites(&one.object).len() > sites(&other.object).len() { one } else { other }
    }

    /// Makes one change, or now and then two, and says which. An update keeps the object's identity.
    pub fn mutate(&mut self, seed: &Value, is_update: bool) -> (Value, String) {
        let identity = |object: &Value| ["name", "namespace"].map(|field| object["metadata"][field].clone());
        loop {
            let mut object = seed.clone();
            let count = if self.chance(15) { 2 } else { 1 };
            let changes: Option<Vec<String>> = (0..count).map(|_| self.change(&mut object)).collect();
            if let Some(changes) =
                changes.filter(|_| object != *seed && (!is_update || identity(&object) == identity(seed)))
            {
                return (object, changes.join("; "));
            }
        }
    }

    /// `None` when the change that was drawn does not fit the site that was drawn.
    fn change(&mut self, object: &mut Value) -> Option<String> {
        let site = self.random.choice(sites(object))?;
        let pointer = &site.pointer;
        let old = object.pointer(pointer)?.clone();
        let (parent_pointer, last) = pointer.rsplit_once('/')?;
        let parent = object.pointer_mut(parent_pointer)?;
        let new = match self.random.u8(..100) {
            0..40 => values::odd(&old, &site.field, &mut self.random)?,
            40..52 => self.known_value(&site.sort, &site.field).filter(|known| known.is_array() == old.is_array())?,
            52..57 => values::empty(&old, &mut self.random),
            57..59 => values::of_another_type(&old, &mut self.random),
            59..72 => {
                match parent {
                    Value::Array(items) => Some(items.remove(last.parse().ok()?)),
                    _ => parent.as_object_mut()?.remove(&site.field),
                };
                return Some(format!("remove {pointer}"));
            }
            72..77 => {
                parent.as_array_mut()?.push(old);
                return Some(format!("repeat {pointer}"));
            }
            77..81 => {
                let key = values::odd_key(&site.field, &mut self.random);
                parent.as_object_mut()?.remove(&site.field);
                parent[&key] = old;
                return Some(format!("rename {pointer} to {key:?}"));
            }
            _ => return self.add_sibling(parent, &site.sort).map(|added| format!("add {parent_pointer}/{added}")),
        };
        let description = format!("set {pointer} to {new}");
        *object.pointer_mut(pointer)? = new;
        Some(description)
    }

    fn known_value(&mut self, sort: &str, field: &str) -> Option<Value> {
        self.random.choice(self.fields.get(sort)?.get(field)?).cloned()
    }

    /// Adds a field that a mapping of the same sort has in some seed, which is how fields come to conflict.
    fn add_sibling(&mut self, mapping: &mut Value, sort: &str) -> Option<String> {
        let entries = mapping.as_object_mut()?;
        let absent: Vec<_> = self.fields.get(sort)?.keys().filter(|field| !entries.contains_key(*field)).collect();
        let field = self.random.choice(absent)?.clone();
        let mut value = self.known_value(sort, &field)?;
        if self.chance(25) {
            value = values::odd(&value, &field, &mut self.random).unwrap_or(json!(null));
        }
        let description = format!("{field}: {value}");
        entries.insert(field, value);
        Some(description)
    }
}

fn escaped(key: &str) -> String {
    format!("/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// Every value of a manifest but its `apiVersion` and `kind`.
fn sites(object: &Value) -> Vec<Site> {
    let kind = object["kind"].as_str().unwrap_or_default();
    let mut sites = Vec::new();
    collect(object, &Site { pointer: String::new(), field: kind.into(), sort: String::new() }, &mut sites);
    sites.retain(|site| !matches!(site.pointer.as_str(), "/apiVersion" | "/kind"));
    sites
}

fn collect(value: &Value, at: &Site, sites: &mut Vec<Site>) {
    let mut visit = |child: &Value, step: String, field: &str, sort: String| {
        let site = Site { pointer: format!("{}{step}", at.pointer), field: field.into(), sort };
        collect(child, &site, sites);
        sites.push(site);
    };
    match value {
        Value::Array(items) => {
            items
                .iter()
                .enumerate()
                .for_each(|(index, item)| visit(item, format!("/{index}"), &at.field, at.sort.clone()));
        }
        Value::Object(entries) => {
            entries.iter().for_each(|(key, child)| visit(child, escaped(key), key, sort_of(value, at)));
        }
        _ => {}
    }
}

/// A name that mappings of one Go type share, near enough.
fn sort_of(mapping: &Value, at: &Site) -> String {
    match at.field.as_str() {
        _ if mapping.get("containers").is_some() => "pod".into(),
        "spec" if at.sort == "jobTemplate" => "Job.spec".into(),
        "initContainers" => "containers".into(),
        "livenessProbe" | "readinessProbe" | "startupProbe" => "probe".into(),
        "postStart" | "preStop" => "hook".into(),
        "limits" | "requests" if at.sort == "resources" => "amounts".into(),
        "spec" | "securityContext" | "ports" | "rules" | "selector" | "updateStrategy" | "items" | "csi" => {
            format!("{}.{}", at.sort, at.field)
        }
        field => field.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_random_seed_gives_the_same_changes_and_an_update_keeps_its_name() {
        let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"k": "v"}});
        let run = |random_seed| {
            let mut mutator = Mutator::new(random_seed, &[]);
            (0..200).map(|_| mutator.mutate(&object, true).0).collect::<Vec<_>>()
        };
        assert_eq!(run(7), run(7));
        assert_ne!(run(7), run(8));
        assert!(run(7).iter().all(|mutated| *mutated != object && mutated["metadata"]["name"] == "a"));
    }
}
