use super::CONFIG_ERROR;
use crate::model::Image;
use crate::rules::prelude::*;

check!(startup / "root-user-conflict", workload: check);

/// Official images that name no user, besides the distributions.
const RUN_AS_ROOT: [&str; 14] = [
    "nginx",
    "httpd",
    "redis",
    "postgres",
    "mysql",
    "mariadb",
    "mongo",
    "rabbitmq",
    "python",
    "node",
    "golang",
    "ruby",
    "php",
    "wordpress",
];

fn check(workload: &Workload, _: &Index, report: &mut Report) {
    let pod = workload.pod;
    if pod.os.as_ref().is_some_and(|os| os.name == "windows") {
        return;
    }
    let (pod_demand, pod_user) = (at!(pod.security_context?.run_as_non_root?), at!(pod.security_context?.run_as_user?));
    let mut has_reported_pod = false;
    for (_, container) in workload.containers() {
        let own_demand = at!(container.security_context?.run_as_non_root?);
        let own_user = at!(container.security_context?.run_as_user?);
        let Some(demand) = own_demand.or(pod_demand).filter(|demand| **demand) else { continue };
        let owner = format_args!("container {} of {workload}", container.name);
        match own_user.or(pod_user) {
            Some(user) if *user == 0 => {
                let is_of_pod = own_demand.is_none() && own_user.is_none();
                if is_of_pod && std::mem::replace(&mut has_reported_pod, true) {
                    continue;
                }
                report
                    .error(user, format!("{owner} runs as user 0, but must not run as root"))
                    .label("root")
                    .related(demand, "forbids root")
                    .symptom(CONFIG_ERROR)
                    .help("choose another user, or set `runAsNonRoot: false` on this container");
            }
            None if container.image.as_deref().is_some_and(runs_as_root) => {
                report
                    .warning(demand, format!("{owner} must not run as root, but its image does and no user is set"))
                    .label("forbids root")
                    .related(at!(container.image), "this image runs as root")
                    .symptom(CONFIG_ERROR)
                    .help("set `runAsUser`, or use an image that names a numeric user");
            }
            _ => {}
        }
    }
}

fn runs_as_root(text: &str) -> bool {
    let image = Image::split(text);
    image.is_distribution() || image.official_name().is_some_and(|name| RUN_AS_ROOT.contains(&name))
}
