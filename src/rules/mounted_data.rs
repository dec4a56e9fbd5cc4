//! Files that a command reads or writes, although its mounts do not let it.

use k8s_openapi::api::core::v1::Container;

use super::{Finding, Report};
use crate::index::Index;
use crate::model::{At, Command, Place, Workload, at};
use crate::predict::container::{Access, Entry, Mounts, Permission, User, Verb, accesses, path};
use crate::support::wording;

/// The runtime, or a common webhook, mounts something writable on these.
const OUTSIDE_THE_ROOT: [&str; 4] = ["/dev", "/proc", "/sys", "/vault"];

pub struct Refusal<'a> {
    fact: String,
    cause: Place<'a>,
    label: String,
    /// What the program says.
    pub complaint: &'static str,
    help: &'static str,
}

pub const OPEN_IT: &str = "give the Pod an `fsGroup`, which may read the files, or set `defaultMode: 0444`";

impl<'a> Refusal<'a> {
    /// The first one that ends the command, and where the command is written.
    pub fn find(
        command: &Command<'a>,
        container: At<'a, Container>,
        workload: &Workload<'a>,
        unit: &Index<'a>,
    ) -> Option<(Self, Place<'a>)> {
        if (container.volume_mounts.is_none() && read_only_root(container).is_none()) || workload.is_for_windows() {
            return None;
        }
        let mut uses = accesses(command, container.working_dir.as_deref());
        uses.retain(|access| access.is_fatal && matches!(access.verb, Verb::Read | Verb::Write | Verb::Ensure));
        let mounts = (!uses.is_empty()).then(|| Mounts::of(workload, container, unit))?;
        uses.iter().find_map(|access| {
            let refusal = match access.verb {
                Verb::Read => refused_read(access, &mounts, &User::of(workload, container)),
                _ => refused_write(access, &mounts, container),
            };
            Some((refusal?, access.place))
        })
    }

    /// `subject` is what runs the command.
    pub fn report<'r>(self, place: Place, subject: &str, report: &'r mut Report) -> &'r mut Finding {
        report.warning(place, format!("{subject} {}", self.fact)).related(self.cause, self.label).help(self.help)
    }
}

fn read_only_root(container: At<'_, Container>) -> Option<At<'_, bool>> {
    at!(container.security_context?.read_only_root_filesystem?).filter(|flag| **flag)
}

fn refused_read<'a>(access: &Access, mounts: &Mounts<'_, 'a>, user: &User) -> Option<Refusal<'a>> {
    let (mount, entry) = mounts.entry(&access.path)?;
    let (spec, path) = (mount.spec, &access.path);
    match entry {
        Entry::Absent if mount.path != *path => Some(Refusal {
            label: format!("holds only {}", wording::listed(mount.content()?.paths())),
            fact: format!("reads {path}, which volume {} does not hold", spec.name),
            cause: at!(spec.mount_path).place,
            complaint: "No such file or directory",
            help: "name one of the volume's keys or, where it has `items`, one of their paths",
        }),
        Entry::File(file) if user.may_read(file.mode?) != Permission::Granted => Some(Refusal {
            fact: format!("reads {path} as user {}, who may not", *user.id?),
            cause: mount.volume?.place,
            label: format!("its file belongs to root, and has mode {:04o}", file.mode?),
            complaint: "Permission denied",
            help: OPEN_IT,
        }),
        _ => None,
    }
}

fn refused_write<'a>(access: &Access, mounts: &Mounts<'_, 'a>, container: At<'a, Container>) -> Option<Refusal<'a>> {
    let path = &access.path;
    let (cause, label) = match mounts.entry(path) {
        _ if mounts.any_below(path) => return None,
        Some((mount, entry)) => {
            let (spec, is_changed) = (mount.spec, access.verb == Verb::Write || matches!(entry, Entry::Absent));
            let (place, why) = match mount.is_config() {
                true => (at!(spec.mount_path).place, "the kubelet mounts such a volume read-only, whatever its modes"),
                false => (at!(spec.read_only).place, "mounted read-only"),
            };
            (mount.is_read_only() && is_changed).then_some((place, why))?
        }
        None => {
            let is_apart = |folder: &&str| path::below(path, folder).is_some();
            let has_alias = path::alias(path).is_some_and(|alias| mounts.holding(&alias).is_some());
            let is_on_root = access.verb == Verb::Write && !has_alias && !OUTSIDE_THE_ROOT.iter().any(is_apart);
            (read_only_root(container).filter(|_| is_on_root)?.place, "and no volume is mounted there")
        }
    };
    Some(Refusal {
        fact: format!("changes {path}, which is read-only"),
        cause,
        label: label.into(),
        complaint: "Read-only file system",
        help: "write to an `emptyDir`; for a file's mode, set `defaultMode` on its volume",
    })
}
