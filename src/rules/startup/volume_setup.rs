use std::cell::LazyCell;

use foldhash::HashMap;
use k8s_openapi::api::core::v1::{HostPathVolumeSource, Volume};

use super::FAILED_MOUNT;
use crate::model::Place;
use crate::model::well_known::{is_usual_file, is_usual_folder};
use crate::predict::container::{Content, is_config, path};
use crate::rules::admission::FIRST_WITH_IMAGES;
use crate::rules::prelude::*;
use crate::schema::quantity::Amount;
use crate::support::{limits, wording};

check!(startup / "volume-setup", workload: check);

/// Earlier kubelets wait forever for the second of two volumes with one claim.
const FIRST_TO_SHARE_A_CLAIM: u8 = 35;
const DEVICES: [&str; 4] = ["/dev/net/tun", "/dev/fuse", "/dev/kvm", "/dev/kmsg"];

fn check<'a>(workload: &Workload<'a>, unit: &Index<'a>, report: &mut Report) {
    let (version, mut claims) = (unit.options.kube_version.minor, HashMap::default());
    for volume in workload.mounted_volumes() {
        let subject = format_args!("volume {} of {workload}", volume.name);
        if let Some(medium) = at!(volume.empty_dir?.medium?)
            && let Some((problem, help)) = medium_fault(&medium, workload, unit)
        {
            report
                .error(medium, format!("{subject} has medium {}, {problem}", *medium))
                .symptom(FAILED_MOUNT)
                .help(help);
        }
        if let Some(source) = at!(volume.host_path?)
            && let Some((written, right)) = at!(source.type_?).zip(right_type(&source))
        {
            report
                .warning(written, format!("{subject} expects {} to be of type {}", source.path, *written))
                .symptom(format!("{FAILED_MOUNT}: `hostPath type check failed`"))
                .help(format!("write `type: {right}`"));
        }
        if let Some(source) = at!(volume.image?).filter(|_| version < FIRST_WITH_IMAGES) {
            report
                .warning(source, format!("{subject} is an image, which a server before 1.{FIRST_WITH_IMAGES} drops"))
                .symptom("the Pod starts without the volume and its mounts")
                .help("turn the `ImageVolume` feature gate on, or copy the files from an init container");
        }
        if let Some(claim) =
            at!(volume.persistent_volume_claim?.claim_name).filter(|_| version < FIRST_TO_SHARE_A_CLAIM)
            && let Some(first) = claims.insert(claim.value, volume)
        {
            report
                .warning(claim, format!("{subject} uses claim {}, as volume {} does", *claim, first.name))
                .related(first, "the same claim")
                .symptom(format!("a kubelet before 1.{FIRST_TO_SHARE_A_CLAIM} leaves the Pod in ContainerCreating"))
                .help("keep one volume, and mount it twice");
        }
        if is_config(&volume) {
            check_items(volume, workload, unit, report);
        }
    }
}

fn medium_fault(medium: &str, workload: &Workload, unit: &Index) -> Option<(&'static str, &'static str)> {
    let size = match medium {
        "" | "Memory" => return None,
        "HugePages" => None,
        _ => match medium.strip_prefix("HugePages-") {
            Some(size) => Some(size),
            None => return Some(("which no kubelet knows", "write `Memory`, or remove `medium` for the Node's disk")),
        },
    };
    let pod = unit.effective_pod(workload);
    let mut sizes = pod.settings().filter_map(|setting| setting.resource.strip_prefix("hugepages-"));
    let is_requested = sizes.any(|own| size.is_none_or(|size| Amount::parse(size) == Amount::parse(own)));
    (!is_requested).then_some(("but no container asks for such pages", "set a limit such as `hugepages-2Mi: 64Mi`"))
}

/// The type that the path has on any Node, if the written one rules it out.
fn right_type(source: &HostPathVolumeSource) -> Option<&'static str> {
    let path = path::clean(&source.path);
    let right = match &*path {
        path if path.ends_with(".sock") => "Socket",
        path if DEVICES.contains(&path) => "CharDevice",
        path if is_usual_folder(path) => "Directory",
        path if is_usual_file(path) => "File",
        _ => return None,
    };
    let written = source.type_.as_deref()?;
    (!written.is_empty() && !written.starts_with(right)).then_some(right)
}

fn check_items<'a>(volume: At<'a, Volume>, workload: &Workload, unit: &Index<'a>, report: &mut Report) {
    let sources = volume.place.key("projected").key("sources").items().chain([volume.place]).flat_map(Place::entries);
    // An item whose key may be absent is not always written.
    let required = sources.filter(|(_, source)| source.key("optional").text() != Some("true"));
    let items: Vec<Place> = required.flat_map(|(_, source)| source.key("items").items()).collect();
    let paths = items.iter().filter_map(|item| Some((path::clean(item.key("path").text()?), item.key("path"))));
    let files: HashMap<_, _> = paths.clone().collect();
    let subject = format_args!("volume {} of {workload}", volume.name);
    let content = LazyCell::new(|| Content::of(volume, unit).filter(|_| volume.projected.is_some()));
    // A projection may have the keys of a whole ConfigMap or Secret beside its items.
    let key_named = |folder: &str| {
        let file = content.as_ref()?.file(folder.trim_start_matches('/')).filter(|file| file.is_of_whole_object)?;
        Some(file.source?.name_place())
    };
    for (file, place) in paths.take(limits::COMPARED_ENTRIES) {
        let mut folders = path::ancestors(&file).filter(|folder| !folder.is_empty());
        let outer = folders.find_map(|folder| files.get(folder).copied().or_else(|| key_named(folder)));
        let problem = if file.is_empty() { "the volume itself" } else { "below another file" };
        if file.is_empty() || outer.is_some() {
            let finding = report.error(place, format!("{subject} has an item whose path is {problem}"));
            finding
                .symptom(FAILED_MOUNT)
                .help("give each item the path of a file, in a folder that no item is named as");
            if let Some(outer) = outer {
                finding.related(outer, "makes a file where the folder would be");
            }
        }
    }
    let names = || workload.containers().map(|(_, container)| container.value.name.as_str());
    for place in items.iter().map(|item| item.key("resourceFieldRef").key("containerName")) {
        let Some(name) = place.text().filter(|name| names().all(|own| own != *name)) else { continue };
        report
            .error(place, format!("{subject} reads the resources of container {name}, which the Pod lacks"))
            .symptom(FAILED_MOUNT)
            .help(format!("name one of the Pod's containers: {}", wording::listed(names())))
            .at_most(super::sure_of_containers(workload, unit));
    }
}
