use std::path::Path;

use k8s_openapi::api::core::v1::{Container, VolumeMount};

use crate::diagnostic::Severity;
use crate::model::well_known::{IMAGES, KnownImage, Need};
use crate::model::{Claim, Image, Place};
use crate::predict::placement::disk_of;
use crate::rules::prelude::*;

check!(startup / "image-needs", workload: check);

struct Unmet<'a> {
    place: Place<'a>,
    fact: String,
    help: String,
    severity: Severity,
}

fn check<'a>(workload: &Workload<'a>, unit: &Index<'a>, report: &mut Report) {
    for container in workload.running_containers() {
        let Some(image) = at!(container.image?) else { continue };
        let Some(name) = Image::split(image.value).official_name() else { continue };
        let Some(known) = IMAGES.iter().find(|known| known.name == name) else { continue };
        let has_own_program = container.args.iter().flatten().next().is_some_and(|first| !first.starts_with('-'));
        if container.command.is_some() || has_own_program {
            continue;
        }
        let stock = Stock { workload, container, known };
        if let Some(unmet) = known.needs.iter().find_map(|need| stock.unmet(need, unit)) {
            let message =
                format!("container {} of {workload} runs the stock {} {}", container.name, known.name, unmet.fact);
            report
                .add(unmet.severity, unmet.place, message)
                .related(image, "this image")
                .symptom("the container exits as it starts, and the Pod shows CrashLoopBackOff")
                .help(unmet.help);
        }
    }
}

/// A container that runs a known image with its own entry point.
struct Stock<'w, 'a> {
    workload: &'w Workload<'a>,
    container: At<'a, Container>,
    known: &'static KnownImage,
}

/// In these images `/var/run` is a link to `/run`.
fn resolved(path: &str) -> &Path {
    Path::new(path.strip_prefix("/var").filter(|rest| Path::new(rest).starts_with("/run")).unwrap_or(path))
}

impl<'a> Stock<'_, 'a> {
    fn unmet(&self, need: &Need, unit: &Index<'a>) -> Option<Unmet<'a>> {
        let (container, pod) = (self.container, self.workload.pod);
        let warning = |place, fact, help| Unmet { place, fact, help, severity: Severity::Warning };
        match *need {
            Need::Writable(_) => {
                let read_only = at!(container.security_context?.read_only_root_filesystem?).filter(|flag| **flag)?;
                let folder = self.folder_on_root()?;
                let help = format!("mount an emptyDir at {folder}");
                Some(warning(read_only.place, format!("on a read-only root, but it writes to {folder}"), help))
            }
            Need::Owner(owner) => {
                let user =
                    at!(container.security_context?.run_as_user?).or_else(|| at!(pod.security_context?.run_as_user?));
                let (user, folder) = (user.filter(|user| **user != owner)?, self.folder_on_root()?);
                let fact = format!("as user {}, who may not write to {folder}", *user);
                Some(warning(user.place, fact, format!("mount an emptyDir at {folder}, or use an unprivileged image")))
            }
            Need::Variable(names) => {
                let unmet = (!self.may_set(names)).then(|| {
                    let fact = format!("without {}, which it needs to set up a new database", names[0]);
                    warning(at!(container.name).place, fact, format!("set {} from a Secret", names[0]))
                })?;
                // A volume may hold a database already.
                let has_data = pod.volumes.iter().flatten().any(|volume| volume.empty_dir.is_none())
                    || pod.init_containers.is_some()
                    || self.workload.claim_templates().next().is_some();
                Some(Unmet { severity: if has_data { Severity::Note } else { Severity::Warning }, ..unmet })
            }
            Need::EmptyFolder { path, variable } => {
                let mount = self.mounts().find(|mount| Path::new(&mount.mount_path) == Path::new(path))?;
                let is_root = mount.sub_path.is_none() && mount.sub_path_expr.is_none();
                let may_be_cleared = self.may_set(&[variable]) || pod.init_containers.is_some();
                let disk = disk_of(&self.claim_of(&mount.name, unit).filter(|_| is_root && !may_be_cleared)?, unit)?;
                let fact = "with its data at the root of a disk, where it refuses `lost+found`".into();
                let help = format!("set {variable} to a folder below {path}, or give the mount a subPath");
                (!disk.is_xfs).then(|| warning(at!(mount.mount_path).place, fact, help))
            }
        }
    }

    fn mounts(&self) -> impl Iterator<Item = At<'a, VolumeMount>> + use<'a> {
        let container = self.container;
        at!(container.volume_mounts).items()
    }

    /// A folder that it writes to, and that no volume covers.
    fn folder_on_root(&self) -> Option<&'static str> {
        let is_mounted = |path: &&str| self.mounts().any(|mount| Path::new(&mount.mount_path) == Path::new(path));
        if self.known.configuration.iter().any(is_mounted) || self.container.args.is_some() {
            return None;
        }
        let is_covered = |folder: &Path| {
            let overlaps = |path: &Path| {
                folder.starts_with(path) || (path.starts_with(folder) && !path.starts_with("/run/secrets"))
            };
            self.mounts().any(|mount| overlaps(resolved(&mount.mount_path)))
        };
        let mut folders =
            self.known.needs.iter().flat_map(|need| if let Need::Writable(all) = need { *all } else { &[] });
        folders.find(|folder| !is_covered(Path::new(folder))).copied()
    }

    fn may_set(&self, names: &[&str]) -> bool {
        let mut variables = self.container.env.iter().flatten();
        self.container.env_from.is_some()
            || variables.any(|variable| names.contains(&variable.name.trim_end_matches("_FILE")))
    }

    fn claim_of(&self, volume: &str, unit: &Index<'a>) -> Option<Claim<'a>> {
        self.workload.claim_templates().find(|template| template.name == volume).or_else(|| {
            let volume = self.workload.pod.volumes.iter().flatten().find(|candidate| candidate.name == volume)?;
            let name = &volume.persistent_volume_claim.as_ref()?.claim_name;
            Claim::of(unit.find_object("", "PersistentVolumeClaim", self.workload.object.namespace(), name).found()?)
        })
    }
}
