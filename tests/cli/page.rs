//! What the page of `--format html` holds. `cargo xtask page` uses it in a browser.

use crate::project::{Project, Run, command_in};

fn deployment(name: &str, probed_port: &str) -> String {
    format!(
        "---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: {name}, namespace: shop}}\nspec:\n  selector: {{matchLabels: {{app: {name}}}}}\n  template:\n    metadata: {{labels: {{app: {name}, all: x}}}}\n    spec:\n      containers:\n      - name: main\n        image: main:1\n        ports: [{{name: http, containerPort: 80}}]\n        readinessProbe: {{httpGet: {{port: {probed_port}}}}}\n"
    )
}

fn flux(name: &str, path: &str) -> String {
    format!(
        "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: {name}, namespace: flux-system}}\nspec: {{interval: 1m, prune: true, path: {path}, sourceRef: {{kind: GitRepository, name: flux-system}}}}\n"
    )
}

fn page(project: &Project, arguments: &[&str]) -> String {
    let run = project.run(&[&["check", "--format", "html"], arguments].concat());
    assert!(run.status < 2 && run.stdout.ends_with("</html>\n"), "{}", run.stderr);
    run.stdout
}

/// The texts between each `start` and the next `end`.
fn between<'a>(text: &'a str, start: &str, end: &str) -> Vec<&'a str> {
    text.split(start).skip(1).map(|rest| rest.split(end).next().unwrap_or_default()).collect()
}

fn words(markup: &str) -> String {
    let texts = markup.split('<').map(|part| part.split_once('>').map_or(part, |(_, text)| text));
    texts.collect::<String>().trim().to_owned()
}

/// Each workload's name, and the meanings of its eight marks.
fn rows(page: &str) -> Vec<(String, Vec<String>)> {
    let row = |row: &str| {
        let name = between(row, "<summary>", " <small>")[0].to_owned();
        (name, between(row, "<td>", "</td>").into_iter().map(words).collect())
    };
    between(page, r#"<tr><th scope="row">"#, "</tr>").into_iter().map(row).collect()
}

/// As `parent(child child)`, with `!` after what fails.
fn tree(page: &str) -> String {
    let mut outline = String::new();
    for part in between(page, "scrolls tree", "</details>\n").concat().split('<') {
        match part.split_once('>').unwrap_or_default() {
            ("ul", _) => outline += "(",
            ("/ul", _) => outline += ")",
            (r#"i class="mark error""#, _) => outline += "!",
            ("b", name) => outline += &format!("{name} "),
            _ => {}
        }
    }
    outline.replace(" )", ")").replace(" (", "(")
}

#[test]
fn the_stages_are_those_of_trace() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/trace");
    let run = |command: &str, format: &str| {
        let arguments = [command, "--format", format, "--complete", "--cluster", "cluster.yaml", "app"];
        Run::of(&mut command_in(&folder, &arguments), "")
    };
    let (page, trace) = (run("check", "html").stdout, run("trace", "json").json());
    let meaning = |stage: &serde_json::Value| match stage["status"].as_str().unwrap() {
        "fails" => "fails here".to_owned(),
        "unknown" => "not known".to_owned(),
        "unused" => "not used".to_owned(),
        other => other.replace('-', " "),
    };
    let traced = trace["workloads"].as_array().unwrap().iter().map(|workload| {
        let stages = workload["stages"].as_array().unwrap().iter().map(meaning).collect();
        (workload["object"]["name"].as_str().unwrap().to_owned(), stages)
    });
    let (mut traced, mut shown): (Vec<(String, Vec<String>)>, _) = (traced.collect(), rows(&page));
    traced.sort();
    shown.sort();
    assert_eq!(shown, traced);
    let captions = between(&page, "</svg><figcaption>", "</figcaption>").concat();
    assert!(words(&captions).contains("HTTPRoute shop → Service search: backend-port-missing"), "{captions}");
    for target in between(&page, "href=\"#", "\"") {
        assert_eq!(page.matches(&format!("id=\"{target}\"")).count(), 1, "{target}");
    }
}

#[test]
fn each_cluster_has_its_workloads_and_its_tree() {
    let bootstrap = |cluster: &str| flux("flux-system", &format!("./clusters/{cluster}"));
    let release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: cache, namespace: shop}\nspec: {interval: 1m, chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}}\n";
    let project = Project::with(&[
        ("clusters/one/flux-system/gotk-sync.yaml", &bootstrap("one")),
        ("clusters/one/apps.yaml", &(flux("good", "./good") + &flux("bad", "./bad"))),
        ("clusters/two/flux-system/gotk-sync.yaml", &bootstrap("two")),
        ("clusters/two/apps.yaml", &flux("good", "./good")),
        ("good/release.yaml", release),
        ("bad/app.yaml", &deployment("api", "web")),
        ("chart/Chart.yaml", "apiVersion: v2\nname: cache\nversion: 1.0.0\n"),
        ("chart/templates/app.yaml", &deployment("cache", "http")),
    ]);
    let whole = page(&project, &[]);
    let clusters: Vec<_> = whole.split(r#"<details class="cluster""#).skip(1).collect();
    let names = |cluster: &str| rows(cluster).into_iter().map(|(name, _)| name).collect::<Vec<_>>();
    assert_eq!(names(clusters[0]), ["api", "cache"]);
    assert_eq!(tree(clusters[0]), "(flux-system(!bad good(cache)))");
    assert_eq!(names(clusters[1]), ["cache"]);
    assert_eq!(tree(clusters[1]), "(flux-system(good(cache)))");

    let part = page(&project, &["bad"]);
    assert_eq!((names(&part), tree(&part).as_str()), (vec!["api".to_owned()], "(flux-system(!bad))"));
}

#[test]
fn a_finding_in_the_baseline_still_fails_its_stage() {
    let project = Project::with(&[("app.yaml", &deployment("api", "web"))]);
    project.run(&["check", "--write-baseline", "baseline.json"]);
    let page = page(&project, &["--baseline", "baseline.json"]);
    assert_eq!(rows(&page)[0].1[5], "fails here");
    assert!(page.contains("or in the baseline") && !page.contains("href=\"#finding-"));
}

#[test]
fn after_fixes_it_shows_what_is_left() {
    let project = Project::with(&[("app.yaml", &deployment("api", "http").replace("image:", "imagee:"))]);
    assert_eq!(rows(&page(&project, &[]))[0].1[1], "fails here");
    assert_eq!(rows(&page(&project, &["--fix", "--unsafe-fixes"]))[0].1[4], "passed");
}

#[test]
fn a_crowd_of_broad_selectors_is_not_known_and_its_fault_shows() {
    let service = |number: usize, port: &str| {
        format!(
            "---\napiVersion: v1\nkind: Service\nmetadata: {{name: s{number}, namespace: shop}}\nspec: {{selector: {{all: x}}, ports: [{{port: 80, targetPort: {port}}}]}}\n"
        )
    };
    let traffic = |services: usize, last_port: &str| {
        let workloads = (0..40).map(|number| deployment(&format!("d{number}"), "http"));
        let services = (1..services).map(|number| service(number, "http")).chain([service(0, last_port)]);
        let project = Project::with(&[("app.yaml", &workloads.chain(services).collect::<String>())]);
        rows(&page(&project, &[])).swap_remove(0).1.swap_remove(6)
    };
    assert_eq!([traffic(5, "http"), traffic(40, "http"), traffic(40, "web")], ["passed", "not known", "fails here"]);
}

#[test]
fn since_a_commit_it_shows_the_change_and_what_cannot_be_updated() {
    let project = Project::branched(&[("app.yaml", &deployment("api", "http"))]);
    project.write("app.yaml", deployment("api", "http").replace("main:1", "main:2").replace("app: api", "app: web"));
    let page = page(&project, &["--since", "main"]);
    let change = between(&page, r#"<section id="change">"#, "</section>")[0];
    assert!(change.contains("<code>1</code> → <code>2</code>"), "{change}");
    assert!(between(change, "<ins>", "</ins>").iter().any(|line| line.contains("main:2")), "{change}");
    assert_eq!(rows(&page)[0].1[1], "fails here");
}
