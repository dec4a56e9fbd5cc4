//! Programs and scripts that a command takes from a volume, and that cannot run.

use k8s_openapi::api::core::v1::Container;

use super::{Finding, Report};
use crate::diagnostic::Severity;
use crate::index::Index;
use crate::model::{At, Command, Place, Workload, at};
use crate::predict::container::{Access, Entry, File, Mount, Mounts, Permission, Script, User, Verb, accesses};
use crate::support::wording;

/// What stops a program.
pub struct Obstacle<'a> {
    severity: Severity,
    /// Follows "which".
    problem: String,
    related: Vec<(Place<'a>, String)>,
    /// What the runtime or the shell says.
    pub complaint: &'static str,
    help: &'static str,
}

pub struct Failure<'a> {
    access: Access<'a>,
    pub obstacle: Obstacle<'a>,
    /// Where the volume's files are listed.
    sources: Vec<Place<'a>>,
}

impl<'a> Failure<'a> {
    /// `is_at_start`: the command is the container's own, so that nothing in it has run yet.
    pub fn find(
        command: &Command<'a>,
        container: At<'a, Container>,
        is_at_start: bool,
        workload: &Workload<'a>,
        unit: &Index<'a>,
    ) -> Option<Self> {
        if container.volume_mounts.is_none() || workload.is_for_windows() {
            return None;
        }
        let mut runs = accesses(command, container.working_dir.as_deref());
        runs.retain(|access| matches!(access.verb, Verb::Start | Verb::Run | Verb::Source | Verb::Interpret));
        let mounts = (!runs.is_empty()).then(|| Mounts::of(workload, container, unit))?;
        runs.into_iter().find_map(|access| {
            let (mount, entry) = mounts.entry(&access.path)?;
            let mut obstacle = match entry {
                Entry::Absent if mount.is_read_only() || (is_at_start && access.is_first) => absent(mount, &access)?,
                Entry::Directory if access.verb != Verb::Interpret => directory(mount),
                Entry::File(file) => forbidden(mount, &file, access.verb, &User::of(workload, container))
                    .or_else(|| malformed(&file, access.verb, unit))?,
                _ => return None,
            };
            if !(access.is_fatal && access.is_reached && command.is_whole) {
                obstacle.severity = Severity::Warning;
            }
            let sources = mount.content().map(|content| content.places.clone()).unwrap_or_default();
            Some(Self { access, obstacle, sources })
        })
    }

    /// `subject` is what runs the command.
    pub fn report<'r>(self, subject: &str, report: &'r mut Report) -> &'r mut Finding {
        let Self { access, obstacle, sources } = self;
        let message = format!("{subject} runs {}, which {}", access.path, obstacle.problem);
        let finding = report.add(obstacle.severity, access.place, message).help(obstacle.help);
        for (place, text) in obstacle.related {
            finding.related(place, text);
        }
        for place in sources {
            finding.rests_on(place.object);
        }
        finding
    }
}

fn absent<'a>(mount: &Mount<'_, 'a>, access: &Access) -> Option<Obstacle<'a>> {
    let spec = mount.spec;
    let holds = match mount.content() {
        Some(content) => format!("holds only {}", wording::listed(content.paths())),
        None => "an emptyDir that no other container writes to".into(),
    };
    // A `subPath` that names no file has a rule of its own.
    (mount.path != access.path).then(|| Obstacle {
        severity: Severity::Error,
        problem: format!("volume {} hides and does not hold", spec.name),
        related: vec![(at!(spec.mount_path).place, holds)],
        complaint: "no such file or directory",
        help: "name a file of the volume, mount the volume elsewhere, or mount single files with `subPath`",
    })
}

fn directory<'a>(mount: &Mount<'_, 'a>) -> Obstacle<'a> {
    let spec = mount.spec;
    Obstacle {
        severity: Severity::Error,
        problem: format!("volume {} makes a directory", spec.name),
        related: vec![(at!(spec.mount_path).place, "mounted here".into())],
        complaint: "is a directory",
        help: "name a file of the volume, or mount that file with `subPath`",
    }
}

fn forbidden<'a>(mount: &Mount<'_, 'a>, file: &File, verb: Verb, user: &User<'a>) -> Option<Obstacle<'a>> {
    let (mode, volume) = (file.mode?, mount.volume?);
    let execution = match verb {
        Verb::Start | Verb::Run => user.may_execute(mode, verb == Verb::Start),
        _ => Permission::Granted,
    };
    let (permission, quality, help) = match execution {
        Permission::Granted => {
            (user.may_read(mode), "readable", "set `defaultMode: 0755` on the volume, or give the Pod an `fsGroup`")
        }
        _ => (execution, "executable", "set `defaultMode: 0755` on the volume, or run the file through `sh`"),
    };
    let mut obstacle = Obstacle {
        severity: if permission == Permission::Denied { Severity::Error } else { Severity::Warning },
        problem: format!("volume {} does not make {quality}", volume.name),
        related: vec![(volume.place, format!("its file has mode {mode:04o}"))],
        complaint: "permission denied",
        help,
    };
    if let Some(id) = user.id.filter(|_| mode & 0o111 != 0 || quality == "readable") {
        obstacle.problem += &format!(" for user {}", *id);
        obstacle.related.push((id.place, "the file belongs to root, not to this user".into()));
    }
    (permission != Permission::Granted).then_some(obstacle)
}

fn malformed<'a>(file: &File<'a>, verb: Verb, unit: &Index<'a>) -> Option<Obstacle<'a>> {
    const USE_LINE_FEEDS: &str = "save the script with LF line ends; `*.sh text eol=lf` in `.gitattributes` keeps them";
    const NAME_INTERPRETER: &str = "start it with a line such as `#!/bin/sh`, with nothing before that";
    let (script, place) = Script::of(file, unit)?;
    let (severity, problem, complaint, help) = match verb {
        Verb::Start if !script.names_interpreter => {
            (Severity::Error, "does not start with `#!`", "exec format error", NAME_INTERPRETER)
        }
        Verb::Start | Verb::Run if script.has_spoilt_interpreter => {
            (Severity::Error, "has Windows line ends", "no such file or directory", USE_LINE_FEEDS)
        }
        Verb::Start | Verb::Run if script.has_bare_interpreter => {
            (Severity::Warning, "names its interpreter without a path", "no such file or directory", NAME_INTERPRETER)
        }
        Verb::Source if script.has_carriage_return => {
            (Severity::Warning, "has Windows line ends", "not found", USE_LINE_FEEDS)
        }
        _ => return None,
    };
    Some(Obstacle { severity, problem: problem.into(), related: vec![(place, "its text".into())], complaint, help })
}
