use k8s_openapi::api::networking::v1::Ingress;

use crate::rules::prelude::*;

check!(traffic / "no-tls" in Security, object: check);

/// Parts of the annotations with which a controller gets its certificate in another way.
const OTHER_WAYS: [&str; 6] =
    ["certificate-arn", "managed-certificates", "pre-shared-cert", "ssl-certificate", "ssl-passthrough", "router.tls"];

fn check(ingress: At<'_, Ingress>, _: &Index, report: &mut Report) {
    let has_other_way = |(key, value): (&str, At<String>)| {
        OTHER_WAYS.iter().any(|way| key.contains(way)) || (key.ends_with("listen-ports") && value.contains("HTTPS"))
    };
    if at!(ingress.spec?.tls?).is_none_or(|tls| tls.is_empty())
        && !at!(ingress.metadata.annotations).entries().any(has_other_way)
    {
        report
            .warning(ingress.object(), format!("{ingress} has no `tls`"))
            .symptom("requests cross the network in plain text, or meet the controller's default certificate")
            .help("list its hosts under `spec.tls`, with the Secret of their certificate");
    }
}
