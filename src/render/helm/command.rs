//! Runs `helm template` within a time limit.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use super::Release;
use super::workspace::{CHART_FOLDER, Workspace, values_name};
use crate::config::Options;
use crate::support::limits;

const POLL: Duration = Duration::from_millis(2);

/// With no cluster to ask, Helm knows API versions but not their kinds, and charts that ask for one fall back to an
/// API that was removed long ago.
const SERVED_KINDS: [&str; 9] = [
    "apps/v1/Deployment",
    "autoscaling/v2/HorizontalPodAutoscaler",
    "batch/v1/CronJob",
    "networking.k8s.io/v1/Ingress",
    "networking.k8s.io/v1/IngressClass",
    "networking.k8s.io/v1/NetworkPolicy",
    "policy/v1/PodDisruptionBudget",
    "scheduling.k8s.io/v1/PriorityClass",
    "storage.k8s.io/v1/CSIDriver",
];

/// Relative entries of the PATH are passed over: they would find a program that the project itself holds.
pub fn find() -> Option<PathBuf> {
    let name = format!("helm{}", std::env::consts::EXE_SUFFIX);
    let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH")?).collect();
    folders.iter().filter(|folder| folder.is_absolute()).map(|folder| folder.join(&name)).find(|path| path.is_file())
}

/// Each value is joined to its option, and the rest follows `--`, so that no text can become an option.
fn arguments(release: &Release, options: &Options) -> Vec<String> {
    let mut arguments =
        ["template", "--skip-schema-validation", "--skip-tests", "--include-crds"].map(String::from).to_vec();
    arguments.push(format!("--kube-version={}.0", options.kube_version));
    arguments.push(format!("--api-versions={}", SERVED_KINDS.join(",")));
    arguments.push(format!("--namespace={}", release.namespace.as_deref().unwrap_or("default")));
    arguments.extend((0..release.values.len()).map(|position| format!("--values={}", values_name(position))));
    for setting in &release.settings {
        arguments.push(format!("{}={}", if setting.is_text { "--set-string" } else { "--set" }, setting.assignment));
    }
    let name = release.name.as_deref().unwrap_or("release");
    arguments.extend(["--".into(), name.into(), format!("./{CHART_FOLDER}")]);
    arguments
}

/// Its output or its complaint; the outer error says why it did not finish.
pub fn run(
    program: &Path,
    workspace: &Workspace,
    release: &Release,
    options: &Options,
) -> Result<Result<String, String>, String> {
    let (stdout, stderr) = (workspace.path().join("stdout"), workspace.path().join("stderr"));
    let start = || -> io::Result<Child> {
        let mut command = Command::new(program);
        command.args(arguments(release, options)).current_dir(workspace.path()).env_remove("HELM_DEBUG");
        command.stdin(Stdio::null()).stdout(File::create(&stdout)?).stderr(File::create(&stderr)?).spawn()
    };
    let failed = |error: io::Error| format!("`helm` cannot be run: {error}");
    let mut child = start().map_err(failed)?;
    let timeout = options.helm.timeout.unwrap_or(limits::HELM_TIME);
    let began = Instant::now();
    let is_too_large = |path: &Path| fs::metadata(path).is_ok_and(|it| it.len() > limits::FILE_BYTES);
    loop {
        let status = child.try_wait().map_err(failed)?;
        let reason = match status {
            _ if is_too_large(&stdout) || is_too_large(&stderr) => {
                format!("`helm template` printed more than {} MiB", limits::FILE_BYTES >> 20)
            }
            Some(status) => {
                let bytes = fs::read(if status.success() { &stdout } else { &stderr }).map_err(failed)?;
                let text = String::from_utf8_lossy(&bytes).into_owned();
                return Ok(if status.success() { Ok(text) } else { Err(text) });
            }
            None if began.elapsed() > timeout => {
                format!("`helm template` did not finish within {} s", timeout.as_secs_f32())
            }
            None => {
                std::thread::sleep(POLL);
                continue;
            }
        };
        // It may have ended by itself in the meantime.
        let _ = child.kill().and_then(|()| child.wait());
        return Err(reason);
    }
}
