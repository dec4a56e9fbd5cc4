use crate::diagnostic::Severity;
use crate::model::{Controller, has_placeholder};
use crate::rules::prelude::*;

check!(startup / "name-too-long-for-node", workload: check);

const LONGEST_FILE_NAME: usize = 255;
const UID_LENGTH: usize = 36;
const LONGEST_HOST_NAME: usize = 64;
const LONGEST_LABEL: usize = 63;
const USUAL_DOMAIN: &str = "cluster.local";
const NO_SANDBOX: &str = "the Pod stays in ContainerCreating, with FailedCreatePodSandBox events";

fn check(workload: &Workload, _: &Index, report: &mut Report) {
    let (object, namespace) = (workload.object, workload.object.namespace().unwrap_or("default"));
    if has_placeholder(namespace) {
        return;
    }
    // The folder is NAMESPACE_NAME_UID. A controller's Pods get short names.
    let room = LONGEST_FILE_NAME.saturating_sub(namespace.len() + UID_LENGTH + 2);
    if matches!(workload.controller, Controller::Pod) && object.name.len() > room {
        let length = object.name.len();
        report
            .error(object.written_name(), format!("a Pod's name of {length} characters is too long for its log folder"))
            .symptom(format!("{NO_SANDBOX}: `file name too long`"))
            .help(format!("use at most {room} characters in namespace {namespace}"));
    }
    check_host_name(workload, namespace, report);
}

fn check_host_name(workload: &Workload, namespace: &str, report: &mut Report) -> Option<()> {
    let (pod, name) = (workload.pod, &workload.object.name);
    let switch = at!(pod.set_hostname_as_fqdn?).filter(|switch| **switch && pod.host_network != Some(true))?;
    let (host, subdomain) = match (workload.controller, &pod.hostname) {
        (Controller::StatefulSet(set), _) => (format!("{name}-0"), at!(set.spec.service_name?)?),
        (_, Some(host)) => (host.clone(), at!(pod.subdomain?)?),
        (Controller::Pod, None) => (name.to_string(), at!(pod.subdomain?)?),
        (Controller::Deployment(_), None) => (format!("{name}-xxxxxxxx-xxxxx"), at!(pod.subdomain?)?),
        (_, None) => (format!("{name}-xxxxx"), at!(pod.subdomain?)?),
    };
    let host = host.get(..LONGEST_LABEL).unwrap_or(&host);
    let whole = format!("{host}.{}.{namespace}.svc.{USUAL_DOMAIN}", *subdomain);
    // The cluster's domain, and a namespace that is not written, may be shorter.
    let assumed = USUAL_DOMAIN.len() - 1 + if workload.object.namespace.is_none() { namespace.len() - 1 } else { 0 };
    let severity = if whole.len() - assumed > LONGEST_HOST_NAME { Severity::Error } else { Severity::Warning };
    if whole.len() > LONGEST_HOST_NAME && !subdomain.is_empty() && !has_placeholder(&whole) {
        report
            .add(severity, switch, format!("{workload} gets host name {whole}, which has {} characters", whole.len()))
            .label(format!("Linux allows {LONGEST_HOST_NAME}"))
            .related(subdomain, "part of the name")
            .symptom(NO_SANDBOX)
            .help("shorten the host name or the subdomain, or remove `setHostnameAsFQDN`");
    }
    Some(())
}
