use super::{World, config_map, service, with_chart};
use crate::project::Project;

#[test]
fn no_text_becomes_an_option_or_picks_a_helper() {
    let world = World::new();
    let chart = with_chart("https://a.test", "1.0.0", "");
    for (kustomization, cause) in [
        (chart.replace("name: web", "name: --untar"), "no name of a chart"),
        (chart.replace("name: web", "name: ../web"), "no name of a chart"),
        (chart.replace("1.0.0", "--untar"), "no version"),
        (chart.replace("1.0.0", "${VERSION}"), "holds a variable"),
        (chart.replace("https", "s3"), "only these kinds"),
        (chart.replace("https://a.test", "--untar"), "malformed"),
        ("resources: ['git::ext::false %S/b']".into(), "no address"),
        ("resources: ['file:///org/base//app']".into(), "only these kinds"),
        ("resources: ['ssh://-oProxyCommand=false/org/base']".into(), "malformed"),
    ] {
        world.run(&Project::with(&[("kustomization.yaml", &kustomization)]), &["fetch"]).assert(2, cause);
        assert!(world.calls().is_empty(), "{kustomization}");
    }
    world.push("base", "", &[("kustomization.yaml", "resources: []\n")]);
    let project =
        Project::with(&[("kustomization.yaml", "resources: ['git@git.test:org/base?ref=--upload-pack=false']")]);
    world.run(&project, &["fetch"]).assert(2, "no such branch or tag");
}

#[test]
fn public_uses_no_login_and_no_private_host() {
    let world = World::new();
    world.publish("a.test", "web", "1.0.0", &config_map("web", "here"));
    let fetch = |text: &str| world.run(&Project::with(&[("kustomization.yaml", text)]), &["fetch", "--public"]);
    for refused in ["http://a.test", "https://charts", "https://charts.ns.svc", "oci://localhost:5000"] {
        fetch(&with_chart(refused, "1.0.0", "")).assert(2, "--public allows only");
    }
    fetch("resources: ['git@git.test:org/base']").assert(2, "--public allows only");
    assert!(world.calls().is_empty());
    fetch(&with_chart("https://a.test", "1.x", "")).assert(0, "Fetched");
    assert!(world.calls()[0].ends_with("token="));
    world.fetch(&Project::with(&[("kustomization.yaml", &with_chart("https://a.test", "1.x", ""))]));
    assert!(world.calls()[0].ends_with("token=of-the-runner"));
}

#[test]
fn a_login_in_an_address_is_never_printed_or_stored() {
    let world = World::new();
    let project = Project::with(&[("kustomization.yaml", &with_chart("https://robot:opensesame@a.test", "1.0.0", ""))]);
    let mut runs = vec![world.run(&project, &["fetch"]), world.run(&project, &["check", "--format", "json"])];
    world.publish("a.test", "web", "1.0.0", &service("70000"));
    runs.extend([["fetch"], ["check"]].map(|command| world.run(&project, &command)));
    assert_eq!(runs.iter().map(|run| run.status).collect::<Vec<_>>(), [2, 0, 0, 1]);
    runs[3].assert(1, "@a.test");
    for run in runs {
        assert!(!format!("{}{}", run.stdout, run.stderr).contains("opensesame"), "{}{}", run.stdout, run.stderr);
    }
    let answers = std::fs::read_dir(world.0.path().join("cache/fetched-1/answers")).unwrap();
    assert!(answers.flatten().all(|file| !std::fs::read_to_string(file.path()).unwrap().contains("opensesame")));
}

#[test]
fn a_download_that_hangs_is_ended_and_leaves_nothing() {
    let world = World::new();
    let project = Project::with(&[("kustomization.yaml", &with_chart("https://slow.test", "1.0.0", ""))]);
    world.run(&project, &["fetch", "--timeout", "1"]).assert(2, "longer than 1 s");
    assert_eq!(["answers", "charts", "drafts"].map(|folder| world.count_in_cache(folder)), [0; 3]);
}

#[test]
fn a_repository_runs_no_filter_and_reads_nothing_outside_itself() {
    let world = World::new();
    let (private, mark) = (world.0.path().join("private"), world.0.path().join("filter-ran"));
    world.0.write("private/a.yaml", config_map("private", "private"));
    world.0.write("private/kustomization.yaml", "resources: [a.yaml]\n");
    world.0.write("gitconfig", format!("[filter \"own\"]\nsmudge = touch {}\n", mark.display()));
    world.0.write("org/base/.gitattributes", "* filter=own\n");
    std::os::unix::fs::symlink(&private, world.0.path().join("org/base/link")).unwrap();
    let ways = ["resources: [../link]", "resources: [../link/a.yaml]", "resources: [../../../../../private]"];
    for (number, way) in ways.iter().enumerate() {
        world.0.write(&format!("org/base/{number}/kustomization.yaml"), way);
    }
    world.push("base", "v1.0.0", &[]);
    for folder in ["0", "1", "2", "link"] {
        let kustomization = format!("resources: ['git@git.test:org/base//{folder}?ref=v1.0.0']\n");
        let project = Project::with(&[("kustomization.yaml", &kustomization)]);
        world.fetch(&project);
        let run = world.run(&project, &["render", "--load-restrictor", "LoadRestrictionsNone"]);
        run.assert(1, "kustomization.yaml:1:13: error");
        assert_eq!(run.stdout, "", "{folder}");
    }
    assert!(!mark.exists());
}
