use super::mounts::Mount;
use crate::rules::prelude::*;
use crate::support::wording;

check!(startup / "mounted-command", workload: check);

const EXECUTE_BITS: i64 = 0o111;

fn check<'a>(workload: &Workload<'a>, unit: &Index<'a>, report: &mut Report) {
    for (_, container) in workload.containers() {
        let Some(program) = at!(container.command?).and_then(|command| command.items().next()) else { continue };
        if !program.starts_with('/') || program.contains([' ', '$']) || program.contains("..") {
            continue;
        }
        let covers = |path: &&str| program.strip_prefix(*path).is_some_and(|it| it.is_empty() || it.starts_with('/'));
        let paths = container.volume_mounts.iter().flatten().map(|mount| mount.mount_path.trim_end_matches('/'));
        let innermost = paths.filter(covers).max_by_key(|path| path.len());
        let Some(mount) = Mount::of_config(workload, container).find(|it| Some(it.path()) == innermost) else {
            continue;
        };
        let path = match mount.holds(&program) {
            Some(path) if mount.is_whole() && !mount.path().is_empty() => Some(path),
            Some(_) => None,
            None => mount.sub_path(),
        };
        let Some((path, content)) = path.zip(mount.content(unit)) else { continue };
        let (spec, volume) = (mount.spec, mount.volume);
        let runs = format!("container {} of {workload} runs {}", container.name, *program);
        let finding = match content.mode_of(path) {
            Some(mode) if mode & EXECUTE_BITS == 0 => report
                .error(program, format!("{runs}, which volume {} does not make executable", volume.name))
                .related(volume, format!("its file has mode {mode:04o}"))
                .symptom("the container shows StartError: `permission denied`")
                .help("set `defaultMode: 0755` on the volume, or run the file through `sh`"),
            None if mount.is_whole() => report
                .error(program, format!("{runs}, which volume {} hides and does not hold", volume.name))
                .related(at!(spec.mount_path), format!("holds only {}", wording::listed(content.paths())))
                .symptom("the container shows StartError: `no such file or directory`")
                .help("mount the volume elsewhere, or mount single files with `subPath`"),
            _ => continue,
        };
        for place in &content.places {
            finding.rests_on(place.object);
        }
    }
}
