//! Paths filter, and never change the analysis. On generated repositories, every gate gives the findings of a full run.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use super::clusters::flux;
use crate::project::{Project, text};

const FOLDERS: usize = 4;
const NAMES: [&str; 3] = ["cart", "card", "search"];

/// One file with one object. Few names and values, so that objects often meet, and often miss each other narrowly.
#[derive(Clone, Debug)]
struct Manifest {
    folder: usize,
    kind: usize,
    name: usize,
    variant: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    Plain,
    Kustomization,
    /// A base, with an overlay that patches it.
    Overlaid,
}

#[derive(Clone, Debug)]
struct Repository {
    manifests: Vec<Manifest>,
    /// For each folder, its shape and the cluster that gets it, if any.
    folders: Vec<(Shape, Option<usize>)>,
}

fn manifest() -> impl Strategy<Value = Manifest> {
    let parts = (0..FOLDERS, 0..4usize, 0..NAMES.len(), 0..4usize);
    parts.prop_map(|(folder, kind, name, variant)| Manifest { folder, kind, name, variant })
}

fn repository() -> impl Strategy<Value = Repository> {
    let shape = prop::sample::select(&[Shape::Plain, Shape::Kustomization, Shape::Overlaid][..]);
    let folders = prop::collection::vec((shape, prop::option::of(0..2usize)), FOLDERS);
    (prop::collection::vec(manifest(), 8..16), folders)
        .prop_map(|(manifests, folders)| Repository { manifests, folders })
}

impl Manifest {
    fn file_name(&self) -> String {
        format!("{}-{}.yaml", NAMES[self.name], self.kind)
    }

    fn path(&self) -> String {
        format!("apps/{}/{}", self.folder, self.file_name())
    }

    fn text(&self) -> String {
        let (name, variant) = (NAMES[self.name], self.variant);
        let (version, kind, body) = match self.kind {
            0 => ("v1", "ConfigMap", format!("data: {{key{}: a}}", variant % 2)),
            1 => {
                let port = ["http", "web"][variant % 2];
                (
                    "v1",
                    "Service",
                    format!("spec: {{selector: {{app: {name}}}, ports: [{{port: 80, targetPort: {port}}}]}}"),
                )
            }
            2 => {
                let target = format!("scaleTargetRef: {{apiVersion: apps/v1, kind: Deployment, name: {name}}}");
                ("autoscaling/v1", "HorizontalPodAutoscaler", format!("spec: {{{target}, maxReplicas: {variant}}}"))
            }
            _ => {
                let source = format!("configMapKeyRef: {{name: {}, key: key0}}", NAMES[variant % NAMES.len()]);
                let container = format!(
                    "name: app, image: 'example.com/app:1', ports: [{{name: http, containerPort: 80}}], \
                     env: [{{name: A, valueFrom: {{{source}}}}}]"
                );
                let body = format!(
                    "spec:\n  replicas: 2\n  selector: {{matchLabels: {{app: {name}}}}}\n  template:\n    \
                     metadata: {{labels: {{app: {name}}}}}\n    spec: {{containers: [{{{container}}}]}}"
                );
                ("apps/v1", "Deployment", body)
            }
        };
        format!("apiVersion: {version}\nkind: {kind}\nmetadata: {{name: {name}, namespace: shop}}\n{body}\n")
    }
}

impl Repository {
    fn files(&self) -> BTreeMap<String, String> {
        let mut files: BTreeMap<_, _> = self.manifests.iter().map(|it| (it.path(), it.text())).collect();
        for (position, &(shape, cluster)) in self.folders.iter().enumerate() {
            let own = self.manifests.iter().filter(|manifest| manifest.folder == position);
            let names = Vec::from_iter(own.map(Manifest::file_name).collect::<BTreeSet<_>>());
            let mut applied = format!("apps/{position}");
            if shape != Shape::Plain {
                files.insert(format!("{applied}/kustomization.yaml"), format!("resources: [{}]\n", names.join(", ")));
            }
            if shape == Shape::Overlaid {
                let overlay = format!(
                    "resources: [../../{applied}]\npatches: [{{path: port.yaml, target: {{kind: Deployment}}}}]\n"
                );
                applied = format!("overlays/{position}");
                let patch = "- {op: replace, path: /spec/template/spec/containers/0/ports/0/name, value: web}\n";
                files.insert(format!("{applied}/kustomization.yaml"), overlay);
                files.insert(format!("{applied}/port.yaml"), patch.to_owned());
            }
            if let Some(cluster) = cluster.filter(|_| shape != Shape::Plain || !names.is_empty()) {
                let entry_point = flux(&format!("unit{position}"), &applied, "");
                files.insert(format!("clusters/{cluster}/{position}.yaml"), entry_point);
            }
        }
        files
    }

    fn committed(&self) -> Project {
        let files = self.files();
        Project::branched(&files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect::<Vec<_>>())
    }
}

fn files_of(finding: &Value) -> impl Iterator<Item = &str> {
    let related = finding["related"].as_array().into_iter().flatten();
    std::iter::once(finding).chain(related).map(|part| text(&part["location"], "file"))
}

fn touches(finding: &Value, path: &str) -> bool {
    files_of(finding).any(|file| std::path::Path::new(file).starts_with(path))
}

/// What stays the same while the values of a manifest change.
fn identity(finding: &Value) -> [&str; 3] {
    [text(finding, "rule"), text(&finding["location"], "file"), text(finding, "path")]
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_file_or_a_folder_gets_the_findings_of_a_full_run_that_touch_it(repository in repository()) {
        let (project, files) = (repository.committed(), repository.files());
        let all = project.diagnostics(&["--advice"]);
        let folders = files.keys().filter_map(|file| Some(file.rsplit_once('/')?.0));
        let mut seen = Vec::new();
        for path in files.keys().map(String::as_str).chain(folders).collect::<BTreeSet<_>>() {
            let own = project.diagnostics(&["--advice", path]);
            for finding in &own {
                prop_assert!(all.contains(finding), "{path} alone gets {finding}");
            }
            for finding in all.iter().filter(|finding| touches(finding, path)) {
                prop_assert!(own.contains(finding), "{path} lacks {finding}");
            }
            // Nothing patches or steers a plain folder that nothing deploys, so its places are all that it touches.
            let folder = path.strip_prefix("apps/").and_then(|rest| rest[..1].parse::<usize>().ok());
            if folder.is_some_and(|at| repository.folders[at] == (Shape::Plain, None)) {
                prop_assert_eq!(&own, &Vec::from_iter(all.iter().filter(|it| touches(it, path)).cloned()), "{}", path);
            }
            seen.extend(own);
        }
        prop_assert!(all.iter().all(|finding| seen.contains(finding)));
    }

    #[test]
    fn a_commit_gets_what_is_new_between_two_full_runs_and_what_touches_its_files(
        repository in repository(),
        edit in manifest(),
    ) {
        let project = repository.committed();
        let before = project.diagnostics(&[]);
        let mut edited = repository.clone();
        edited.manifests.push(edit);
        let (old_files, mut files) = (repository.files(), edited.files());
        files.retain(|name, text| old_files.get(name) != Some(text));
        files.iter().for_each(|(name, text)| project.write(name, text));
        project.git(&["add", "--all"]);
        let names: Vec<&str> = files.keys().map(String::as_str).collect();
        prop_assume!(!names.is_empty());

        let after = project.diagnostics(&[]);
        let is_new = |finding: &Value| {
            let had_it = |old: &Value| identity(old) == identity(finding) && old["severity"] == finding["severity"];
            !before.iter().any(|old| had_it(old) || (identity(old) == identity(finding) && old["severity"] == "error"))
        };
        let of_files = project.diagnostics(&names);
        let hook = project.diagnostics(&[&["--pre-commit"], &names[..]].concat());
        let since = project.diagnostics(&["--since", "HEAD"]);
        let holds = |findings: &[Value], wanted: &Value| {
            findings.iter().any(|it| identity(it) == identity(wanted) && it["severity"] == wanted["severity"])
        };
        for finding in &after {
            let is_staged = names.iter().any(|name| touches(finding, name));
            prop_assert!(holds(&hook, finding) || !(is_new(finding) || is_staged), "the hook lacks {finding}");
            prop_assert!(holds(&since, finding) || !is_new(finding), "--since lacks {finding}");
        }
        for finding in &hook {
            prop_assert!(holds(&after, finding), "the hook alone has {finding}");
            prop_assert!(holds(&since, finding) || holds(&of_files, finding), "the hook has the old {finding}");
        }
        // Only a comparison can know of an update.
        for finding in since.iter().filter(|finding| finding["rule"] != "stale-config") {
            prop_assert!(holds(&after, finding), "--since alone has {finding}");
            prop_assert!(!before.contains(finding), "--since has the old {finding}");
        }
    }
}
