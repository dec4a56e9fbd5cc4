use k8s_openapi::api::core::v1::ServiceAccount;

use super::mounts::Mount;
use crate::model::shell::base_name;
use crate::rules::prelude::*;
use crate::support::limits;

check!(startup / "mount-conflict", workload: check);

/// Without these a container has no programs or libraries.
const SYSTEM_DIRECTORIES: [&str; 5] = ["", "/bin", "/lib", "/usr", "/usr/lib"];
const FILE_ENDINGS: [&str; 10] =
    [".conf", ".cfg", ".cnf", ".ini", ".json", ".properties", ".toml", ".xml", ".yaml", ".yml"];
const START_ERROR: &str = "the runtime cannot create the container: StartError or RunContainerError";

fn check<'a>(workload: &Workload<'a>, unit: &Index<'a>, report: &mut Report) {
    for (_, container) in workload.containers() {
        let mounts = || Mount::of_config(workload, container).take(limits::COMPARED_ENTRIES);
        for mount in mounts() {
            if mount.is_whole() {
                check_directory(mount, workload, unit, report);
            } else if let Some(outer) = mounts().find(|outer| outer.is_whole() && outer.holds(mount.path()).is_some()) {
                check_nested_file(mount, outer, workload, unit, report);
            }
        }
    }
}

fn check_directory<'a>(mount: Mount<'a>, workload: &Workload, unit: &Index<'a>, report: &mut Report) {
    let (spec, path, file) = (mount.spec, mount.path(), base_name(mount.path()));
    let (problem, symptom, help) = if SYSTEM_DIRECTORIES.contains(&path) {
        ("which hides the image's programs", START_ERROR, "mount it on a directory of its own".into())
    } else if path == "/run/secrets" && has_token(workload, unit) {
        let help = "mount it one level deeper, or set `automountServiceAccountToken: false`";
        ("which leaves no room for the ServiceAccount's token below it", START_ERROR, help.into())
    } else if FILE_ENDINGS.iter().any(|ending| file.ends_with(ending))
        && mount.content(unit).is_some_and(|content| content.mode_of(file).is_some())
    {
        let symptom = "the program finds a directory in place of its file, or the start fails with `not a directory`";
        ("as a directory although that names one of its files", symptom, format!("add `subPath: {file}`"))
    } else {
        return;
    };
    report
        .warning(
            at!(spec.mount_path),
            format!("{workload} mounts volume {} on {}, {problem}", spec.name, spec.mount_path),
        )
        .label("the whole volume goes here")
        .symptom(symptom)
        .help(help);
}

/// The kubelet makes a directory for each mount below such a volume, and no file can be mounted on a directory.
fn check_nested_file<'a>(
    mount: Mount<'a>,
    outer: Mount<'a>,
    workload: &Workload,
    unit: &Index<'a>,
    report: &mut Report,
) {
    let is_file = |path| mount.content(unit).is_some_and(|content| content.mode_of(path).is_some());
    if mount.sub_path().is_some_and(is_file) {
        let (spec, outer) = (mount.spec, outer.spec);
        report
            .warning(at!(spec.mount_path), format!("{workload} mounts a file inside read-only volume {}", outer.name))
            .label("the kubelet makes a directory here")
            .related(at!(outer.mount_path), "the volume around it")
            .symptom(format!("{START_ERROR}, with `not a directory`"))
            .help("merge both into one `projected` volume, or mount each file with `subPath`");
    }
}

fn has_token(workload: &Workload, unit: &Index) -> bool {
    let of_account = || {
        let name = workload.pod.service_account_name.as_deref()?;
        unit.find::<ServiceAccount>(workload.object.namespace(), name).found()?.automount_service_account_token
    };
    workload.pod.automount_service_account_token.or_else(of_account) != Some(false)
}
