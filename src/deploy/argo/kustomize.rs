//! A source that Kustomize builds.

use super::environment::with_variables;
use super::repository::is_pinned;
use crate::deploy::fields::{copied_fields, is_on, items, text};
use crate::deploy::locate::Place;
use crate::deploy::request::{Draft, Kustomize};
use crate::render::kustomize::Restrictor;
use crate::source::normalize;
use crate::yaml::{self, Entry, Node};

pub fn kustomize(application: &Node, written: &Node, place: &Place, draft: &Draft) -> Kustomize {
    let restrictor =
        if draft.locator.project.argo_lifts_restrictor() { Restrictor::None } else { Restrictor::RootOnly };
    let mut source = Kustomize { folder: place.folder.clone(), restrictor, ..Kustomize::default() };
    let Some(settings) = written.get("kustomize") else { return source };
    let mut settings = settings.clone();
    let fills_annotations = is_on(&settings, &["commonAnnotationsEnvsubst"]);
    for name in ["images", "commonLabels"].into_iter().chain(fills_annotations.then_some("commonAnnotations")) {
        settings.get_mut(name).into_iter().for_each(|field| fill_variables(field, application));
    }
    let settings = &settings;
    // Another revision may have a component that these files lack.
    let may_lack_components =
        is_on(settings, &["ignoreMissingComponents"]) || is_pinned(text(written, &["targetRevision"]));
    let own = draft.locator.project.kustomization(&place.folder);
    let same = ["namePrefix", "nameSuffix", "namespace", "commonAnnotations", "patches"];
    let mut fields = copied_fields(settings, &same.map(|name| (name, name)));
    let mut add_list = |name: &str, items: Vec<Node>| {
        let span = items.first().map(Node::span);
        fields.extend(span.map(|span| Entry::new(name, Node::list(items, span))));
    };
    let mut components = items(settings, &["components"]).to_vec();
    components.retain(|component| {
        let found = draft.locator.project.resolve(&normalize(&place.folder.join(component.text().unwrap_or_default())));
        let is_listed = |(folder, _): &(_, _)| own.as_ref().is_some_and(|own| own.folders.contains(folder));
        let is_kept = found.as_ref().map_or(!may_lack_components, |found| !is_listed(found));
        source.folders.extend(found.map(|(folder, _)| folder));
        is_kept
    });
    add_list("components", components);
    add_list("images", items(settings, &["images"]).iter().filter_map(image).collect());
    add_list("replicas", items(settings, &["replicas"]).iter().map(with_numeric_count).collect());
    let labels = settings.get("commonLabels").map(|pairs| {
        let switch = |name, is_on: bool| {
            Entry::new(name, Node::plain(is_on.to_string(), yaml::Dialect::Kustomize, pairs.span()))
        };
        let selectors = switch("includeSelectors", !is_on(settings, &["labelWithoutSelector"]));
        let templates = switch("includeTemplates", is_on(settings, &["labelIncludeTemplates"]));
        Node::map([Entry::new("pairs", pairs.clone()), selectors, templates], pairs.span())
    });
    add_list("labels", labels.into_iter().collect());
    source.overlay = (!fields.is_empty()).then(|| Node::map(fields, settings.span()));
    source
}

fn fill_variables(field: &mut Node, application: &Node) {
    let fill = |value: &mut Node| {
        if let Some(written) = value.text().filter(|text| text.contains('$')) {
            *value = Node::string(with_variables(written, application), value.span());
        }
    };
    field.items_mut().iter_mut().for_each(fill);
    field.entries_mut().iter_mut().for_each(|entry| fill(&mut entry.value));
}

/// `name:tag` or `old=new:tag`, as `kustomize edit set image` takes them.
fn image(written: &Node) -> Option<Node> {
    let (old, new) = written.text()?.split_once('=').map_or((None, written.text()?), |(old, new)| (Some(old), new));
    let (name, version) = match (new.split_once('@'), new.rsplit_once(':')) {
        (Some((name, digest)), _) => (name, Some(("digest", digest))),
        (None, Some((name, tag))) if !tag.contains('/') => (name, Some(("newTag", tag))),
        _ => (new, None),
    };
    let fields = [Some(("name", old.unwrap_or(name))), old.map(|_| ("newName", name)), version].into_iter().flatten();
    Some(Node::map(fields.map(|(key, value)| Entry::new(key, Node::string(value, written.span()))), written.span()))
}

fn with_numeric_count(replicas: &Node) -> Node {
    let mut replicas = replicas.clone();
    if let Some(count) = replicas.get_mut("count") {
        *count = Node::plain(count.text().unwrap_or_default(), yaml::Dialect::Kustomize, count.span());
    }
    replicas
}
