use crate::diagnostic::Severity;
use crate::index::Config;
use crate::model::{Image, Place};
use crate::rules::prelude::*;

check!(startup / "pull-secret", object: check);

const LOGIN_TYPES: [&str; 2] = ["kubernetes.io/dockerconfigjson", "kubernetes.io/dockercfg"];
const SYMPTOM: &str = "the kubelet pulls without a login, so a private image ends in ImagePullBackOff";

fn check(object: &Object, unit: &Index, report: &mut Report) {
    let workload = Workload::of(object);
    let holder = match workload {
        Some(workload) => workload.pod.place,
        None if object.is("", "ServiceAccount") => object.place(),
        None => return,
    };
    let logins = holder.key("imagePullSecrets").items();
    for place in logins.clone().map(|login| login.key("name")) {
        let Some(name) = place.text().filter(|name| !name.is_empty()) else { continue };
        match unit.find_secret(object.namespace(), name) {
            Lookup::Found(secret) => check_login(place, &secret, workload.filter(|_| logins.len() == 1), unit, report),
            Lookup::Absent(absence) => {
                report
                    .absent(
                        place,
                        absence,
                        format!("{object} pulls with Secret {name}, which these files do not create"),
                    )
                    // The image may be public, or the Node may have a login of its own.
                    .at_most(Severity::Warning)
                    .label("no such Secret")
                    .symptom(SYMPTOM)
                    .help(format!("add Secret {name} to the Pod's namespace"));
            }
            Lookup::Unknown(why) => report.unknown(object, format_args!("Secret {name} is not checked: {why}")),
        }
    }
}

/// `sole_user` is the workload, if this is its only login.
fn check_login(reference: Place, secret: &Config, sole_user: Option<Workload>, unit: &Index, report: &mut Report) {
    let (Some(place), Some(name), user) = (secret.place(), reference.text(), reference.object) else { return };
    if let Some(kind) = secret.secret_type().filter(|kind| !LOGIN_TYPES.contains(kind)) {
        let written = place.object.place().key("type");
        report
            .warning(reference, format!("{user} pulls with Secret {name}, whose type is {kind}"))
            .label("ignored by the kubelet")
            .related(if written.exists() { written } else { place }, "not a registry login")
            .symptom(SYMPTOM)
            .help(format!("give the Secret `type: {}` and the key `.dockerconfigjson`", LOGIN_TYPES[0]));
    } else if sole_user.is_some_and(|workload| is_for_other_registries(secret, &workload, unit)) {
        report
            .note(reference, format!("Secret {name} has no login for any registry that {user} pulls from"))
            .related(place, "its `auths` name other hosts")
            .symptom(SYMPTOM)
            .help("add the image's registry to `auths`, exactly as the image spells it");
    }
}

fn is_for_other_registries(secret: &Config, workload: &Workload, unit: &Index) -> bool {
    let content =
        unit.config_value(secret, ".dockerconfigjson").and_then(|(bytes, _)| serde_json::from_slice(&bytes).ok());
    let content: serde_json::Value = content.unwrap_or_default();
    let Some(logins) = content["auths"].as_object() else { return false };
    let mut images = workload.containers().filter_map(|(_, container)| container.value.image.as_deref());
    let serves = |image: &str| {
        let registry = Image::split(image).registry;
        Image::is_template(image) || logins.keys().any(|host| host.contains(registry) || host.contains(['*', '$']))
    };
    !images.any(serves)
}
