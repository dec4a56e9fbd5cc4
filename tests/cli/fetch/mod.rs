//! `kubeseer fetch`, with scripts in place of `helm`, `curl` and `ssh`. `cargo xtask fetch` asks the real ones.

mod bases;
mod charts;
mod repositories;
mod safety;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use crate::project::{CACHE, Project, Run, describe};

/// Serves `HOST/NAME.tgz`, whatever the version.
const HELM: &str = r#"#!/bin/sh
here=$(dirname "$0")/..
[ "$1" = pull ] || exit 1
echo "helm $* token=$TOKEN" >> "$here/calls"
for word; do case $word in --repo=*) repository=${word#--repo=} ;; esac; done
host=${repository##*[/@]}
[ "$host" = slow.test ] && echo half > "$3/half.tgz" && exec sleep 600
cp "$here/$host/$word.tgz" "$3" 2> /dev/null || { echo "Error: $repository has no $word" >&2; exit 1; }
"#;
const CURL: &str = r#"#!/bin/sh
here=$(dirname "$0")/..
for word; do :; done
echo "curl $word" >> "$here/calls"
cp "$here/${word#https://}" file 2> /dev/null || { echo "curl: (22) 404" >&2; exit 22; }
"#;
/// Git names the host, and then the command to run there.
const SSH: &str = r#"#!/bin/sh
cd "$(dirname "$0")/.." && echo "ssh $*" >> calls && eval "git $(echo "$2" | sed "s/^git-//; s,'/,',")"
"#;

/// All that is no part of a project: the servers' files, the scripts and the cache.
struct World(Project);

impl World {
    fn new() -> Self {
        let world = Project::with(&[("calls", ""), ("bin/helm", HELM), ("bin/curl", CURL), ("bin/ssh", SSH)]);
        for name in ["bin/helm", "bin/curl", "bin/ssh"] {
            fs::set_permissions(world.path().join(name), fs::Permissions::from_mode(0o755)).expect("a script");
        }
        Self(world)
    }

    fn command(&self, project: &Project, arguments: &[&str]) -> Command {
        let (mut command, here) = (project.command(arguments), self.0.path());
        let path = format!("{}:{}", here.join("bin").display(), std::env::var("PATH").unwrap_or_default());
        command.env(CACHE, here.join("cache")).env("PATH", path).env("TOKEN", "of-the-runner");
        command.env("GIT_SSH_COMMAND", here.join("bin/ssh")).env("GIT_SSH_VARIANT", "simple");
        command.env("GIT_CONFIG_GLOBAL", here.join("gitconfig")).env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    fn run(&self, project: &Project, arguments: &[&str]) -> Run {
        Run::of(&mut self.command(project, arguments), "")
    }

    #[track_caller]
    fn fetch(&self, project: &Project) {
        self.run(project, &["fetch"]).assert(0, "Nothing is left");
    }

    fn findings(&self, project: &Project, arguments: &[&str]) -> Vec<String> {
        let run = self.run(project, &[&["check", "--format", "json"], arguments].concat());
        run.diagnostics().iter().map(describe).collect()
    }

    /// Those since it was last asked.
    fn calls(&self) -> Vec<String> {
        let calls = self.0.read("calls").lines().map(str::to_owned).collect();
        self.0.write("calls", "");
        calls
    }

    fn publish(&self, host: &str, name: &str, version: &str, template: &str) {
        let chart = format!("apiVersion: v2\nname: {name}\nversion: {version}\n");
        let files =
            [("c/Chart.yaml", chart.as_bytes()), ("c/values.yaml", b"{}"), ("c/templates/a.yaml", template.as_bytes())];
        self.0.write(&format!("{host}/{name}.tgz"), crate::helm::archive(&files));
    }

    /// A commit on `main` of `git@git.test:org/NAME`, with a tag unless that is empty.
    fn push(&self, name: &str, tag: &str, files: &[(&str, &str)]) {
        let folder = format!("org/{name}");
        files.iter().for_each(|(file, text)| self.0.write(&format!("{folder}/{file}"), text));
        self.0.git(&["-C", &folder, "init", "--quiet", "--initial-branch=main"]);
        self.0.git(&["-C", &folder, "add", "--all"]);
        self.0.git(&["-C", &folder, "commit", "--quiet", "--message=change"]);
        if !tag.is_empty() {
            self.0.git(&["-C", &folder, "tag", "--annotate", "--message=release", tag]);
        }
    }

    fn count_in_cache(&self, folder: &str) -> usize {
        fs::read_dir(self.0.path().join(Path::new("cache/fetched-1").join(folder))).map_or(0, Iterator::count)
    }
}

fn config_map(name: &str, word: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n  word: {word}\n")
}

/// `port` stands on line 6.
fn service(port: &str) -> String {
    format!("apiVersion: v1\nkind: Service\nmetadata: {{name: web}}\nspec:\n  ports:\n  - port: {port}\n")
}

/// The chart `web`. `more` starts on line 5.
fn with_chart(repository: &str, version: &str, more: &str) -> String {
    format!("helmCharts:\n- name: web\n  repo: '{repository}'\n  version: '{version}'\n{more}")
}
