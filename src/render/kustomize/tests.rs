//! What the output cannot show: spans, sharing, and kustomizations that a deployer edits.

use super::*;
use crate::source::{Disk, Sources};
use crate::yaml::{Dialect, parse};

const BASE: [(&str, &str); 2] = [
    ("base/kustomization.yaml", "resources: [web.yaml]\nconfigMapGenerator:\n- name: settings\n  literals: [kept=1]"),
    (
        "base/web.yaml",
        "apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  template:
    spec:
      containers:
      - name: web
        image: web:1
        envFrom:
        - configMapRef: {name: settings}",
    ),
];

fn with_builder(files: &[(&str, &str)], test: impl FnOnce(&Builder, &Path)) {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    for (name, text) in BASE.iter().chain(files) {
        std::fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        std::fs::write(root.join(name), text).unwrap();
    }
    let sources = Sources::default();
    test(&Builder::new(&FileTree::new(&sources, &Disk, &root), &root, None), &root);
}

fn field<'n>(object: &'n Node, path: &str) -> &'n Node {
    field_path::read(object, &field_path::parse(path)).unwrap()
}

#[test]
fn a_value_points_to_where_it_was_last_written() {
    let overlay = "resources: [../base]
namePrefix: shop-
images:
- {name: web, newTag: v2}
configMapGenerator:
- name: settings
  behavior: merge
  envs: [more.env]
  literals:
  - literal=1
patches:
- patch: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}

    spec:
      replicas: 3
- target: {kind: Deployment}
  patch: >-
    [{\"op\": \"add\", \"path\": \"/spec/paused\", \"value\": true}]";
    with_builder(
        &[("prod/kustomization.yaml", overlay), ("prod/more.env", "# note\r\nfrom_env=x\r\n")],
        |builder, root| {
            let build = builder.build(&root.join("prod"), Restrictor::RootOnly);
            let sources = builder.files.tree.sources;
            for (object, path, place, text) in [
                (0, "data.kept", "base/kustomization.yaml:4", "kept=1"),
                (0, "data.from_env", "prod/more.env:2", "x"),
                (0, "data.literal", "prod/kustomization.yaml:10", "literal=1"),
                (1, "kind", "base/web.yaml:2", "Deployment"),
                (1, "metadata.name", "prod/kustomization.yaml:2", "shop-"),
                (1, "spec.replicas", "prod/kustomization.yaml:18", "3"),
                (1, "spec.paused", "prod/kustomization.yaml:21", "true"),
                (1, "spec.template.spec.containers.0.image", "prod/kustomization.yaml:4", "{name: web, newTag: v2}"),
                (1, "spec.template.spec.containers.0.envFrom.0.configMapRef.name", "base/web.yaml:12", "settings"),
            ] {
                let span = field(&build.objects[object], path).span();
                let file = sources.file(span.file);
                let found = format!("{}:{}", file.name, file.line_of(span.start as usize));
                assert_eq!((found.as_str(), sources.text(span)), (place, text), "{path}");
            }
            assert_eq!(build.files.len(), 4);
        },
    );
}

#[test]
fn overlays_on_several_threads_share_one_base() {
    let overlay = "resources: [../base]\nlabels: [{pairs: {a: b}}]\nconfigMapGenerator: [{name: other}]";
    let base = ("base/kustomization.yaml", "resources: [web.yaml]\nimages: [{name: web, newTag: v2}]");
    with_builder(&[base, ("a/kustomization.yaml", overlay), ("b/kustomization.yaml", overlay)], |builder, root| {
        let build = |name| builder.build(&root.join(name), Restrictor::RootOnly);
        let (a, b) = rayon::join(|| build("a"), || build("b"));
        assert!(std::ptr::eq(field(&a.objects[1], "spec").entries(), field(&b.objects[1], "spec").entries()));
    });
}

#[test]
fn a_deployers_fields_go_into_the_kustomization() {
    let overlay =
        "resources: [../base]\nnamePrefix: old-\nimages: [{name: web, newName: other, digest: d}]\nunknown: 1";
    with_builder(&[("prod/kustomization.yaml", overlay)], |builder, root| {
        let edits = builder.files.tree.sources.add_text("flux", "namePrefix: new-\nimages: [{name: web, newTag: v2}]");
        let edits = &parse(edits, Dialect::Kubectl).documents[0];
        let build = |base| builder.overlay(&root.join("prod"), base, edits, Restrictor::None);
        assert!(build(Base::Folder).has_failed());
        let web = build(Base::FluxFolder).objects[1].clone();
        assert_eq!(field(&web, "metadata.name").text(), Some("new-web"));
        assert_eq!(field(&web, "spec.template.spec.containers.0.image").text(), Some("other:v2"));
        assert_eq!(field(&build(Base::Objects(vec![web])).objects[0], "metadata.name").text(), Some("new-new-web"));
    });
}
