use crate::diagnostic::{Severity, Stage};
use crate::model::{Controller, Image};
use crate::rules::prelude::*;

check!(startup / "invalid-image", workload: check);

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    let of_containers = workload.containers().filter_map(|(_, container)| at!(container.image?));
    let of_volumes = workload.mounted_volumes().filter_map(|volume| at!(volume.image?.reference?));
    let mut are_all_valid = true;
    for text in of_containers.chain(of_volumes).filter(|text| !text.is_empty()) {
        if text.trim() != text.as_str() {
            are_all_valid = false;
            report_padded(text, workload, unit, report);
            continue;
        }
        let image = Image::split(&text);
        let is_user_as_host = image.registry.contains(char::is_uppercase) && !image.registry.contains(['.', ':']);
        let (severity, fault, status) = match image.fault() {
            Some(fault) => (Severity::Error, fault, "InvalidImageName"),
            None if is_user_as_host => {
                (Severity::Warning, "a first part with capitals is taken for a registry's host", "ImagePullBackOff")
            }
            None => continue,
        };
        are_all_valid = false;
        let symptom = format!("the container is never created: the Pod shows {status}");
        if Image::is_template(&text) {
            report.unknown(
                workload.object,
                format_args!("image {} holds a placeholder; check the rendered files", *text),
            );
            report
                .note(text, format!("{workload} has image {}, which holds a placeholder", *text))
                .symptom(symptom)
                .help("make sure that something fills it in before it is applied");
            continue;
        }
        let finding = report
            .add(severity, text, format!("{workload} has image {}, which cannot be pulled: {fault}", *text))
            .label("not an image reference")
            .symptom(symptom);
        if let Some(meant) = mended(&text) {
            let fix = Fix::replace(text.place.value_span(), text.value, &meant).unsafe_to_assume();
            finding.help(format!("did you mean `{meant}`?")).fix(fix);
        }
        finding.help("write it as `registry/repository:tag` or `registry/repository@sha256:digest`");
    }
    if are_all_valid {
        report.fact(workload.object, "image references are well formed; no registry was asked for them");
    }
}

/// The API server lets this pass in a template, and refuses it in a Pod.
fn report_padded(text: At<String>, workload: &Workload, unit: &Index, report: &mut Report) {
    if !matches!(workload.controller, Controller::Pod) {
        report
            .error(text, format!("{workload} has image {:?}, with white space around it", *text))
            .refuses_pods(workload, unit, "must not have leading or trailing whitespace")
            .help("remove the white space; a block scalar needs `>-`, not `>`")
            .stage(Stage::Controller);
    }
}

fn mended(text: &str) -> Option<String> {
    let bare = text.split_once("://").map_or(text, |(_, rest)| rest).replace(":sha256:", "@sha256:");
    let name_length = bare.rfind('/').unwrap_or(0);
    let name_length = bare[name_length..].find([':', '@']).map_or(bare.len(), |end| name_length + end);
    let meant = bare[..name_length].to_lowercase() + &bare[name_length..];
    Image::split(&meant).fault().is_none().then_some(meant)
}
