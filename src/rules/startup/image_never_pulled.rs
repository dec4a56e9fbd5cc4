use foldhash::HashSet;
use k8s_openapi::api::core::v1::Node;

use crate::diagnostic::Severity;
use crate::model::Image;
use crate::rules::prelude::*;

check!(startup / "image-never-pulled", workload: check);

struct ImagesOnNodes(HashSet<String>);

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    for (_, container) in workload.containers().filter(|(_, it)| it.image_pull_policy.as_deref() == Some("Never")) {
        let Some(text) = container.image.as_deref() else { continue };
        let image = Image::split(text);
        let on_nodes = unit.live.memo(|| {
            let nodes = unit.live.of_kind("", "Node").filter_map(Object::typed::<Node>);
            let images = nodes.filter_map(|node| node.value.status.as_ref()?.images.as_ref()).flatten();
            ImagesOnNodes(
                images.flat_map(|it| it.names.iter().flatten()).map(|it| full_name(Image::split(it))).collect(),
            )
        });
        if on_nodes.0.contains(&full_name(image)) {
            continue;
        }
        // An image with no registry, or a local one, is usually built straight onto a development cluster's Node.
        let is_published = text.starts_with(image.registry)
            && image.registry.contains('.')
            && !image.registry.ends_with(".local")
            && image.tag.is_some_and(|tag| tag.contains('.'));
        let severity = if is_published || !on_nodes.0.is_empty() { Severity::Warning } else { Severity::Note };
        report.unknown(workload.object, format_args!("no Node is known to have {text}; --cluster would settle it"));
        report
            .add(severity, at!(container.image_pull_policy), format!("{workload} forbids pulling {text}"))
            .label("the image must already be on the Node")
            .related(at!(container.image), "no Node at hand lists this image")
            .symptom("on a Node that lacks the image, the Pod shows ErrImageNeverPull")
            .help("use `IfNotPresent`, or load the image onto every Node");
    }
}

fn full_name(image: Image) -> String {
    let version = image.digest.or(image.tag).unwrap_or("latest");
    format!("{}/{}:{version}", image.registry, image.official_name().unwrap_or(image.path))
}
