//! What `--output` and `--write-baseline` replace, and what they leave.

use std::fs;

use super::{DEPLOYMENT, greedy};
use crate::project::Project;

const WRITERS: [&str; 2] = ["--output", "--write-baseline"];

#[test]
fn no_input_is_replaced() {
    let files = [
        (".kubeseer.yaml", "exclude: [old]\n"),
        ("other.yaml", "exclude: [old]\n"),
        ("plain/app.yaml", DEPLOYMENT),
        ("old/app.txt", DEPLOYMENT),
        ("old/broken.yaml", "kind: Pod\n a: [\n"),
        ("built/kustomization.yaml", "configMapGenerator: [{name: a, envs: [a.env], files: [empty.json]}]\n"),
        ("built/a.env", "A=1\n"),
        ("built/empty.json", "[]\n"),
        ("chart/Chart.yaml", "apiVersion: v2\nname: chart\nversion: 1.0.0\n"),
        ("chart/values.yaml", "a: 1\n"),
    ];
    let project = Project::repository(&files);
    for (name, text) in files {
        for option in WRITERS {
            let run = project.check(&["plain", "--no-helm", "--config=other.yaml", option, name]);
            run.assert(2, &format!("cannot write {name}"));
            assert_eq!(project.read(name), text);
        }
    }
    let faulty = DEPLOYMENT.replace("image:", "imgae:");
    project.write("plain/app.yaml", &faulty);
    project.check(&["--fix", "--no-helm", "--output", "built/a.env"]).assert(2, "use it");
    assert_eq!(project.read("plain/app.yaml"), faulty);
}

#[test]
fn an_earlier_report_or_baseline_is_replaced_also_in_the_folder_of_a_unit() {
    let chart = ("Chart.yaml", "apiVersion: v2\nname: chart\nversion: 1.0.0\n");
    for files in [&[("app.yaml", &*greedy("a"))][..], &[chart, ("templates/app.yaml", DEPLOYMENT)]] {
        let project = Project::with(files);
        for format in ["text", "concise", "json", "sarif", "github", "gitlab", "junit", "markdown", "html", "json"] {
            let run = project.check(&["--no-helm", "--fail-on=never", "--format", format, "--output", "out.json"]);
            assert_eq!(run.status, 0, "{format}: {}", run.stderr);
        }
        for _ in 0..2 {
            project.check(&["--no-helm", "--write-baseline", "out.json"]).assert(0, "recorded");
        }
    }
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_only_within_the_project_and_the_mode_stays() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    for option in WRITERS {
        let project = Project::repository(&[("app.yaml", DEPLOYMENT), ("reports/real", "old")]);
        let (outside, at) = (Project::with(&[("private", "old")]), |name| project.path().join(name));
        fs::set_permissions(at("reports/real"), fs::Permissions::from_mode(0o640)).expect("a mode");
        let links = [("inside", "reports/real"), ("ahead", "reports/new"), ("git", ".git/HEAD"), ("input", "app.yaml")];
        links.iter().for_each(|(name, target)| symlink(target, at(name)).expect("a link"));
        symlink(outside.path().join("private"), at("out")).expect("a link");
        let head = project.read(".git/HEAD");

        for name in ["inside", "ahead", "git", "out"] {
            assert_eq!(project.check(&[option, name]).status, 0);
        }
        project.check(&[option, "input"]).assert(2, "holds Kubernetes objects");
        assert!(at("inside").is_symlink() && project.read("reports/real") == project.read("reports/new"));
        assert_eq!(fs::metadata(at("inside")).expect("a file").permissions().mode() & 0o777, 0o640);
        assert_eq!((outside.read("private"), project.read(".git/HEAD")), ("old".into(), head));
    }
}

#[cfg(unix)]
#[test]
fn a_pipe_is_written_to_and_stays() {
    use std::os::unix::fs::FileTypeExt;

    for option in WRITERS {
        let project = Project::with(&[("app.yaml", &greedy("a"))]);
        let pipe = project.path().join("pipe");
        assert!(std::process::Command::new("mkfifo").arg(&pipe).status().expect("mkfifo").success());
        let reader = std::thread::spawn({
            let pipe = pipe.clone();
            move || fs::read_to_string(pipe).expect("text")
        });
        assert!(project.check(&[option, "pipe"]).status < 2);
        assert!(fs::metadata(&pipe).expect("a pipe").file_type().is_fifo());
        assert!(reader.join().expect("a reader").contains("request-above-limit"));
    }
}
