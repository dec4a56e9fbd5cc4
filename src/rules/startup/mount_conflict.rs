use k8s_openapi::api::core::v1::{Container, ServiceAccount};

use super::START_ERROR;
use crate::diagnostic::Severity::{self, Error, Warning};
use crate::model::has_placeholder;
use crate::model::shell::base_name;
use crate::model::well_known::{PROGRAM_FOLDERS, is_usual_file, is_usual_folder};
use crate::predict::container::{Entry, Mount, Mounts, path};
use crate::rules::prelude::*;
use crate::support::limits;

check!(startup / "mount-conflict", workload: check);

const FILE_ENDINGS: [&str; 11] =
    [".conf", ".cfg", ".cnf", ".ini", ".json", ".properties", ".sh", ".toml", ".xml", ".yaml", ".yml"];
/// The files that every container is given.
const NETWORK_FILES: [&str; 3] = ["/etc/hosts", "/etc/hostname", "/etc/resolv.conf"];
const TOKEN: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
/// The only paths in `/proc` that runc lets a mount cover.
const OPEN_IN_PROC: &str = "cpuinfo diskstats meminfo stat swaps uptime loadavg slabinfo net/dev \
    sys/kernel/ns_last_pid sys/crypto/fips_enabled";
const FOLDERS_IN_SYS: &str = "block bus class dev devices firmware fs hypervisor kernel module power";
const MOVE_IT: &str = "mount it on a directory of its own";
const FINDS_DIRECTORY: &str =
    "the program finds a directory in place of its file, or the start fails with `not a directory`";

struct Conflict<'c, 'm, 'a> {
    severity: Severity,
    problem: String,
    /// The other mount, and its part in it.
    other: Option<(&'c Mount<'m, 'a>, &'static str)>,
    symptom: &'static str,
    help: String,
}

impl<'c, 'm, 'a> Conflict<'c, 'm, 'a> {
    fn new(severity: Severity, problem: impl Into<String>, help: impl Into<String>) -> Self {
        Self { severity, problem: problem.into(), other: None, symptom: START_ERROR, help: help.into() }
    }

    fn with(self, other: &'c Mount<'m, 'a>, label: &'static str) -> Self {
        Self { other: Some((other, label)), ..self }
    }

    fn showing(self, symptom: &'static str) -> Self {
        Self { symptom, ..self }
    }
}

fn check<'a>(workload: &Workload<'a>, unit: &Index<'a>, report: &mut Report) {
    for (_, container) in workload.containers().filter(|_| !workload.is_for_windows()) {
        let mounts = Mounts::of(workload, container, unit);
        for mount in mounts.all().iter().take(limits::COMPARED_ENTRIES) {
            let conflict = with_runtime(mount)
                .or_else(|| with_kubelet(mount, &mounts, container, workload, unit))
                .or_else(|| with_other_mount(mount, &mounts))
                .or_else(|| with_image(mount));
            let (Some(conflict), spec) = (conflict, mount.spec) else { continue };
            let message =
                format!("{workload} mounts volume {} on {}, {}", spec.name, spec.mount_path, conflict.problem);
            let finding = report.add(conflict.severity, at!(spec.mount_path), message);
            finding.symptom(conflict.symptom).help(conflict.help);
            if let Some((Mount { spec, .. }, label)) = conflict.other {
                finding.related(at!(spec.mount_path), label);
            }
            let involved = [mount].into_iter().chain(conflict.other.map(|(other, _)| other));
            for place in involved.filter_map(Mount::content).flat_map(|content| &content.places) {
                finding.rests_on(place.object);
            }
            // A sandbox such as gVisor or Kata sets up mounts in its own way, and a privileged container its devices.
            let is_privileged =
                container.security_context.as_ref().is_some_and(|context| context.privileged == Some(true));
            if workload.pod.runtime_class_name.is_some() || (is_privileged && mount.path == "/dev") {
                finding.at_most(Warning);
            }
        }
    }
}

fn with_runtime<'c, 'm, 'a>(mount: &Mount) -> Option<Conflict<'c, 'm, 'a>> {
    let volume = mount.volume;
    let host_path = volume.and_then(|volume| volume.value.host_path.as_ref()).map(|source| source.path.as_str());
    // What a folder of the Node holds may suit some runtimes.
    let severity = if host_path.is_some() { Warning } else { Error };
    let is_listed = |list: &str, name| list.split_whitespace().any(|listed| listed == name);
    let (severity, problem) = match &*mount.path {
        "" => (severity, "which is the container's root"),
        "/proc" if host_path.is_some_and(|source| source.contains("proc") || has_placeholder(source)) => return None,
        "/proc" => (Error, "where the runtime allows only the kernel's own files"),
        "/dev" if mount.is_config() || mount.starts_empty() => {
            (Error, "which hides the devices that the runtime needs")
        }
        path if path::below(path, "/proc").is_some_and(|inner| !is_listed(OPEN_IN_PROC, inner)) => {
            (severity, "but the runtime allows no mount there")
        }
        path if !is_listed(FOLDERS_IN_SYS, path::below(path, "/sys")?.split('/').next()?) => {
            (Warning, "but no folder can be made in /sys")
        }
        _ => return None,
    };
    Some(Conflict::new(severity, problem, MOVE_IT))
}

/// The kubelet's own mounts need a place to go.
fn with_kubelet<'c, 'm, 'a>(
    mount: &Mount,
    mounts: &Mounts,
    container: At<Container>,
    workload: &Workload,
    unit: &Index,
) -> Option<Conflict<'c, 'm, 'a>> {
    let is_nearest = |path: &str| mounts.holding(path).is_some_and(|holder| holder.path == mount.path);
    if mount.path == "/etc" {
        let lacking = |file: &&str| is_nearest(file) && !matches!(mount.entry(file), Entry::File(_));
        let file = NETWORK_FILES.into_iter().find(lacking)?;
        let severity = match mount.entry(file) {
            _ if mount.is_file() == Some(true) => Error,
            Entry::Absent if mount.is_read_only() => Error,
            _ if mount.is_config() => Warning,
            _ => return None,
        };
        let help = "mount it on a directory below /etc, or mount each file on its own path with `subPath`";
        return Some(Conflict::new(severity, format!("which leaves no room for the kubelet's {file}"), help));
    }
    let short = TOKEN.trim_start_matches("/var");
    let token = [TOKEN, short].into_iter().find(|token| path::below(token, &mount.path).is_some())?;
    // In a volume that it fills, the kubelet makes room for the token, but it does not know the link to /run.
    let has_room = match mount.is_config() && mount.is_whole() {
        true => token == TOKEN,
        false => mount.is_file() != Some(true) && !(mount.is_read_only() && mount.starts_empty()),
    };
    let has_own_token = container.volume_mounts.iter().flatten().any(|other| other.mount_path == TOKEN);
    let is_covered = !is_nearest(token) || (token == short && mounts.holding(TOKEN).is_some()) || has_own_token;
    (!has_room && !is_covered && has_token(workload, unit)).then(|| {
        let help = "mount it one level deeper, or set `automountServiceAccountToken: false`";
        Conflict::new(Warning, "which leaves no room for the ServiceAccount's token below it", help)
    })
}

fn with_other_mount<'c, 'm, 'a>(mount: &Mount, mounts: &'c Mounts<'m, 'a>) -> Option<Conflict<'c, 'm, 'a>> {
    if let Some(later) = mounts.on(&mount.path).filter(|later| later.spec.mount_path != mount.spec.mount_path) {
        let conflict = Conflict::new(Warning, format!("where volume {} hides it", later.spec.name), MOVE_IT);
        return Some(conflict.with(later, "the same path").showing("the container sees only one of the two volumes"));
    }
    let outer = mounts.around(&mount.path)?;
    let name = &outer.spec.name;
    if outer.is_file() == Some(true) {
        let conflict = Conflict::new(Error, "which lies below a file", "give that file a path of its own");
        return Some(conflict.with(outer, "one file is mounted here"));
    }
    if !(outer.is_config() && outer.is_whole()) {
        let has_no_room = outer.is_read_only()
            && (outer.is_file().is_some() || !outer.is_config())
            && matches!(outer.entry(&mount.path), Entry::Absent);
        let problem = format!("but no mount point can be made in read-only volume {name}");
        let help = "make the outer mount writable, or mount the two side by side";
        return has_no_room.then(|| Conflict::new(Error, problem, help).with(outer, "read-only, and has no such path"));
    }
    // In such a volume the kubelet makes a directory for each mount below it, before it writes the files.
    if mount.is_file() == Some(true) {
        let problem = format!("a file inside read-only volume {name}, where the kubelet makes a directory");
        let help = "merge both into one `projected` volume, or mount each file with `subPath`";
        let conflict = match mount.spec.name == *name {
            true => Conflict::new(Warning, problem, help).showing(FINDS_DIRECTORY),
            false => Conflict::new(Error, problem, help),
        };
        return Some(conflict.with(outer, "the volume around it"));
    }
    let first = path::below(&mount.path, &outer.path)?.split('/').next()?;
    outer.content()?.has(first).then(|| {
        let conflict = Conflict::new(Warning, format!("which takes the place of {first} in volume {name}"), MOVE_IT);
        conflict.with(outer, "the volume around it").showing(FINDS_DIRECTORY)
    })
}

/// What nearly every image has.
fn with_image<'c, 'm, 'a>(mount: &Mount) -> Option<Conflict<'c, 'm, 'a>> {
    let (path, name) = (&*mount.path, base_name(&mount.path));
    let is_own_file = || mount.is_whole() && mount.content().is_some_and(|content| content.file(name).is_some());
    if is_usual_folder(path) && mount.is_file() == Some(true) {
        let help = format!("name the file in the path too: `mountPath: {path}/{}`", base_name(mount.sub_path()?));
        Some(Conflict::new(Warning, "as one file although that is a directory", help))
    } else if PROGRAM_FOLDERS.contains(&path) && ((mount.is_config() && mount.is_whole()) || mount.starts_empty()) {
        Some(Conflict::new(Warning, "which hides the image's programs", MOVE_IT))
    } else if (is_usual_file(path) || FILE_ENDINGS.iter().any(|ending| name.ends_with(ending))) && is_own_file() {
        let problem = "as a directory although that names one of its files";
        Some(Conflict::new(Warning, problem, format!("add `subPath: {name}`")).showing(FINDS_DIRECTORY))
    } else if is_usual_file(path) && mount.is_file() == Some(false) {
        let help = "mount one file of the volume with `subPath`";
        Some(Conflict::new(Warning, "as a directory although that is a file", help).showing(FINDS_DIRECTORY))
    } else {
        None
    }
}

fn has_token(workload: &Workload, unit: &Index) -> bool {
    let of_account = || {
        let name = workload.pod.service_account_name.as_deref().unwrap_or("default");
        unit.find::<ServiceAccount>(workload.object.namespace(), name).found()?.automount_service_account_token
    };
    workload.pod.automount_service_account_token.or_else(of_account) != Some(false)
}
