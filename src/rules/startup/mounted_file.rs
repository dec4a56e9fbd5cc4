use k8s_openapi::api::core::v1::Volume;

use crate::model::Command;
use crate::predict::container::{Permission, User, accesses, mode_of_all, path};
use crate::rules::mounted_data::{OPEN_IT, Refusal};
use crate::rules::prelude::*;
use crate::support::limits;

check!(startup / "mounted-file", workload: check);

fn check<'a>(workload: &Workload<'a>, unit: &Index<'a>, report: &mut Report) {
    if workload.is_for_windows() {
        return;
    }
    for (_, container) in workload.containers() {
        let owner = format_args!("container {} of {workload}", container.name);
        let refusal_of = |command| Refusal::find(&command, container, workload, unit);
        if let Some((refusal, place)) = Command::of(container).and_then(refusal_of) {
            let symptom = format!("the command fails with `{}`, and the container with it", refusal.complaint);
            refusal.report(place, &owner.to_string(), report).symptom(symptom);
        }
        let hook = at!(container.lifecycle?.post_start?.exec?).and_then(Command::of_action);
        if let Some((refusal, place)) = hook.and_then(refusal_of) {
            refusal.report(place, &format!("the postStart hook of {owner}"), report).symptom(super::FAILED_HOOK);
        }
    }
    for volume in workload.mounted_volumes().take(limits::COMPARED_ENTRIES) {
        check_readers(volume, workload, report);
    }
}

/// A volume that none of its containers may read is of no use, whatever they run.
fn check_readers<'a>(volume: At<'a, Volume>, workload: &Workload<'a>, report: &mut Report) -> Option<()> {
    let (mode, written) = mode_of_all(volume).filter(|(mode, _)| mode & 0o4 == 0)?;
    let mut first = None;
    for (_, container) in workload.containers() {
        for mount in container.volume_mounts.iter().flatten().filter(|mount| mount.name == volume.name) {
            let user = User::of(workload, container);
            // What a command does with the files is reported there.
            let is_named = |command: Command| {
                let folder = path::clean(&mount.mount_path);
                let mut uses = accesses(&command, container.working_dir.as_deref()).into_iter();
                uses.any(|access| access.is_fatal && access.path.starts_with(&*folder))
            };
            if user.may_read(mode) == Permission::Granted || Command::of(container).is_some_and(is_named) {
                return None;
            }
            first = first.or(user.id);
        }
    }
    let user = first?;
    report
        .warning(written, format!("{workload} runs as user {}, who may not read volume {}", *user, volume.name))
        .label(format!("its files belong to root, and have mode {mode:04o}"))
        .related(user, "not root, and the Pod has no fsGroup")
        .symptom("the program fails with `Permission denied` as it opens one of the files")
        .help(OPEN_IT);
    Some(())
}
