use crate::model::has_placeholder;
use crate::predict::container::{Mount, Mounts};
use crate::rules::prelude::*;
use crate::support::wording;

check!(startup / "subpath-not-in-volume", workload: check);

fn check<'a>(workload: &Workload<'a>, unit: &Index<'a>, report: &mut Report) {
    for (_, container) in workload.containers() {
        if container.volume_mounts.iter().flatten().any(|mount| mount.sub_path.is_some()) {
            Mounts::of(workload, container, unit).all().iter().for_each(|mount| check_mount(mount, workload, report));
        }
    }
}

fn check_mount(mount: &Mount, workload: &Workload, report: &mut Report) {
    let Some(path) = mount.sub_path().filter(|path| !has_placeholder(path) && !path.contains("$(")) else { return };
    let Some(content) = mount.content().filter(|content| !content.has(path)) else { return };
    let (spec, name) = (mount.spec, &mount.spec.name);
    let finding = report
        .warning(at!(spec.sub_path), format!("{workload} mounts {path} from volume {name}, which has no such file"))
        .label("not in the volume")
        .symptom("the container gets an empty directory in place of its file, or fails with `not a directory`");
    for &place in content.places.iter().take(2) {
        finding.related(place, format!("the volume holds {}", wording::listed(content.paths())));
    }
    let only = content.paths().next().filter(|_| content.paths().nth(1).is_none());
    if let Some(meant) = content.closest(path).or(only) {
        finding.help(format!("did you mean `subPath: {meant}`?"));
    }
    finding.help("name one of the volume's keys or, where it has `items`, one of their paths");
}
