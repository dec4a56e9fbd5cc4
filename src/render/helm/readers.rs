//! Marks the given keys that anything in a release could read, with every dependency turned on.

use std::sync::Arc;

use super::coalesce::GLOBAL;
use super::part::Part;
use super::release::Setting;
use super::values::ValuesFile;
use super::{Helm, context};
use crate::render::template::{Reach, Shape, Tree, Use};
use crate::yaml::Node;

/// Returns whether the answer can be trusted.
pub fn follow(helm: &Helm, root: &Part, given: &[Arc<ValuesFile>], settings: &[Setting], tree: &mut Tree) -> bool {
    let (parts, mut dots) = (root.all(), foldhash::HashMap::default());
    dot_of(root, Some(0), &[], tree, &mut dots);
    let mut reach = Reach::new(tree);
    let jobs = context::jobs(&parts);
    for job in &jobs {
        let Ok(template) = helm.cache.template(helm.tree.sources.file(job.file), helm.tree.sources) else {
            return false;
        };
        reach.add(&job.name, &template);
    }
    jobs.iter().filter(|job| job.is_run()).for_each(|job| reach.call(&job.name, &dots[&*job.part.path]));
    let mut texts: Vec<&str> = settings.iter().map(|setting| &*setting.assignment).collect();
    let files = given.iter().map(Arc::as_ref).chain(parts.iter().filter_map(|part| part.chart.values.as_ref()));
    files.flat_map(|file| &file.documents).for_each(|document| collect_texts(document, &mut texts));
    let reads_files = parts.iter().any(|part| part.chart.mentions_files);
    let others = parts
        .iter()
        .filter(|_| reads_files)
        .flat_map(|part| &part.chart.others)
        .filter(|(name, _)| !name.ends_with(".md") && !name.starts_with("ci/"));
    texts.extend(others.filter_map(|(_, stored)| Some(&*stored.text(helm.tree).ok()?.text)));
    // A helper's output may be expanded too, and a library that is not at hand may read anything.
    reach.finish(texts.into_iter())
        && !parts.iter().any(|part| part.missing().any(|dependency| may_be_library(part, &dependency.name, helm)))
}

fn may_be_library(part: &Part, name: &str, helm: &Helm) -> bool {
    let mention = format!("\"{name}.");
    part.chart
        .templates
        .iter()
        .map(|(_, file)| helm.tree.sources.file(*file))
        .any(|file| file.text.contains(&mention) || (file.text.contains("include") && file.text.lines().count() < 20))
}

fn collect_texts<'n>(node: &'n Node, texts: &mut Vec<&'n str>) {
    texts.extend(node.as_str());
    node.items().iter().for_each(|item| collect_texts(item, texts));
    node.entries().iter().flat_map(|entry| [&entry.key, &entry.value]).for_each(|inner| collect_texts(inner, texts));
}

/// Marks each key on the way as read.
fn walk(tree: &mut Tree, start: Option<usize>, path: &str) -> Option<usize> {
    path.split('.').try_fold(start?, |holder, name| {
        let Some(&key) = tree.0[holder].children.get(name) else {
            tree.0[holder].asked.insert(name.into());
            return None;
        };
        tree.0[key].own = Use::Read;
        Some(key)
    })
}

/// `own` holds the part's values, and `globals` those of the charts above it.
fn dot_of<'p>(
    part: &'p Part,
    own: Option<usize>,
    globals: &[usize],
    tree: &mut Tree,
    dots: &mut foldhash::HashMap<&'p str, Shape>,
) -> Shape {
    let globals: Vec<_> =
        globals.iter().copied().chain(own.and_then(|own| tree.0[own].children.get(GLOBAL).copied())).collect();
    let mut passed_on = Vec::new();
    for dependency in &part.chart.metadata.dependencies {
        for path in dependency.conditions() {
            walk(tree, own, &path);
        }
        for tag in dependency.tags() {
            walk(tree, Some(0), &format!("tags.{tag}"));
        }
        passed_on.extend(
            dependency.imports().filter_map(|(from, _)| walk(tree, own, &format!("{}.{from}", dependency.key))),
        );
    }
    for dependency in part.missing() {
        passed_on.extend(walk(tree, own, &dependency.key).into_iter().chain(globals.iter().copied()));
    }
    for key in passed_on {
        (tree.0[key].own, tree.0[key].whole) = (Use::Read, Use::Read);
    }
    let mut subcharts = Vec::new();
    for child in &part.children {
        let inner = walk(tree, own, &child.name);
        subcharts.push((child.name.clone(), dot_of(child, inner, &globals, tree, dots)));
    }
    // A chart that is shared by many says nothing about whether `global` is meant for it.
    globals.iter().for_each(|key| tree.0[*key].own = Use::Read);
    let values = Shape::of_keys(own).or(&Shape::of_fields([(GLOBAL.into(), Shape::of_keys(globals))]));
    let dot = Shape::of_fields([("Values".into(), values), ("Subcharts".into(), Shape::of_fields(subcharts))]);
    dots.insert(&part.path, dot.clone());
    dot
}
