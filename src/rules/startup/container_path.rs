use super::START_ERROR;
use crate::diagnostic::Severity;
use crate::model::well_known::is_usual_folder;
use crate::predict::container::{Entry, Mount, Mounts, path};
use crate::rules::prelude::*;

check!(startup / "container-path", workload: check);

/// How sure it is, the words that follow the path, and the mount that is in the way.
type Fault<'c, 'm, 'a> = (Severity, &'static str, Option<&'c Mount<'m, 'a>>);

fn check<'a>(workload: &Workload<'a>, unit: &Index<'a>, report: &mut Report) {
    for (_, container) in workload.containers().filter(|_| !workload.is_for_windows()) {
        let folder = at!(container.working_dir?).filter(|path| !path.is_empty());
        let log = at!(container.termination_message_path?)
            .filter(|path| !matches!(path.as_str(), "" | "/dev/termination-log"));
        if folder.is_none() && log.is_none() {
            continue;
        }
        let mounts = Mounts::of(workload, container, unit);
        let faults = [
            (
                folder,
                folder.and_then(|path| as_folder(&path, &mounts)),
                "works in",
                "name a directory by its whole path",
            ),
            (
                log,
                log.and_then(|path| as_log(&path, &mounts)),
                "has its termination log at",
                "name a new file, or remove the field",
            ),
        ];
        for (path, fault, verb, help) in faults {
            let Some((path, (severity, problem, mount))) = path.zip(fault) else { continue };
            let message = format!("container {} of {workload} {verb} {}, {problem}", container.name, *path);
            let finding = report.add(severity, path, message).symptom(START_ERROR).help(help);
            if let Some(mount @ Mount { spec, .. }) = mount {
                finding.related(at!(spec.mount_path), format!("volume {} is mounted here", spec.name));
                for place in mount.content().into_iter().flat_map(|content| &content.places) {
                    finding.rests_on(place.object);
                }
            }
        }
    }
}

/// The runtime makes the working directory if it is not there.
fn as_folder<'c, 'm, 'a>(written: &str, mounts: &'c Mounts<'m, 'a>) -> Option<Fault<'c, 'm, 'a>> {
    if !written.starts_with('/') {
        let is_for_windows = written.contains([':', '\\']);
        return (!is_for_windows).then_some((Severity::Error, "which is not an absolute path", None));
    }
    let folder = path::clean(written);
    let (mount, entry) = mounts.entry(&folder)?;
    let problem = match entry {
        Entry::File(_) => "which is a file",
        Entry::Absent if mount.is_read_only() && mount.path != folder => "which its read-only volume does not hold",
        _ => return None,
    };
    Some((Severity::Error, problem, Some(mount)))
}

/// The kubelet mounts a file there.
fn as_log<'c, 'm, 'a>(written: &str, mounts: &'c Mounts<'m, 'a>) -> Option<Fault<'c, 'm, 'a>> {
    let log = path::clean(written);
    let (mount, entry) = mounts.entry(&log).unzip();
    let (severity, problem) = match entry {
        Some(Entry::Directory) => (Severity::Error, "which is a directory"),
        _ if log.is_empty() || mounts.any_below(&log) => (Severity::Error, "which is a directory"),
        Some(Entry::Absent) if mount?.is_read_only() => (Severity::Error, "which its read-only volume does not hold"),
        _ if is_usual_folder(&log) => (Severity::Warning, "which is a directory"),
        _ => return None,
    };
    Some((severity, problem, mount))
}
