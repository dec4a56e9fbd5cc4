use crate::model::Image;
use crate::rules::prelude::*;

check!(startup / "floating-image-tag", workload: check);

fn check(workload: &Workload, _: &Index, report: &mut Report) {
    for (_, container) in workload.containers() {
        let Some(text) = container.image.as_deref() else { continue };
        let image = Image::split(text);
        let floats = image.digest.is_none() && matches!(image.tag, None | Some("latest"));
        // Istio replaces the image `auto`.
        if !floats || text == "auto" || image.fault().is_some() || Image::is_template(text) {
            continue;
        }
        let symptom = match container.image_pull_policy.as_deref() {
            Some("IfNotPresent" | "Never") => "each Node keeps the version that it pulled first",
            _ => "a Pod that restarts may run a newer version than its neighbours, and a rollback changes nothing",
        };
        report
            .note(at!(container.image), format!("{workload} runs {text}, whichever version is the latest"))
            .symptom(symptom)
            .help("name a version or a digest");
    }
}
