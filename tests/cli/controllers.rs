//! The controller rules, in the shapes that the recorded cases and the rule pages lack.

use crate::placement::{cpu, judge, judge_change, replicas, running};
use crate::pods::{container, in_every_shape, object, workload};
use crate::project::{Project, text};

fn quota(spec: &str) -> String {
    object("v1", "ResourceQuota", "budget", &format!("spec: {{{spec}}}"))
}

fn enforcing(level: &str, version: &str) -> String {
    let labels =
        format!("pod-security.kubernetes.io/enforce: {level}, pod-security.kubernetes.io/enforce-version: {version}");
    object("v1", "Namespace", &format!("default, labels: {{{labels}}}"), "")
}

#[test]
fn a_bare_pod_is_refused_at_admission_and_any_other_later() {
    let range = object("v1", "LimitRange", "bounds", "spec: {limits: [{type: Container, max: {cpu: '1'}}]}");
    for policy in [quota("hard: {limits.cpu: '1'}") + &range.replace("max: {cpu: '1'}", "default: {cpu: 1m}"), range] {
        for manifests in in_every_shape("resources: {limits: {cpu: 2}}") {
            let project = Project::with(&[("cluster.yaml", &policy), ("app/app.yaml", &manifests)]);
            let found = project.diagnostics(&["--complete", "--cluster", "cluster.yaml", "app"]);
            let errors = found.iter().filter(|it| text(it, "severity") == "error");
            let stage = if manifests.contains("kind: Pod") { "admission" } else { "controller" };
            assert_eq!(errors.map(|it| text(it, "stage")).collect::<Vec<_>>(), [stage], "{manifests}");
        }
    }
}

#[test]
fn a_quotas_own_figure_is_not_added_to_the_pods_behind_it() {
    let used = quota("hard: {requests.cpu: '4'}") + "status: {used: {requests.cpu: '3'}}\n";
    let web = replicas("web", 1, &cpu("3"));
    assert_eq!(judge(&(used.clone() + &running("web", "a", &cpu("3"))), &web), "");
    assert_eq!(judge(&(used.clone() + &web), &web), "");
    assert_eq!(judge_change(&used, &web, &web), "");
    assert_eq!(judge(&(used + &running("other", "a", &cpu("3"))), &web), "error quota-exceeded");
}

#[test]
fn objects_are_counted_unless_they_exist_already() {
    let limit = quota("hard: {services.nodeports: '1'}");
    let service = |kind| {
        object(
            "v1",
            "Service",
            "web",
            &format!("spec: {{type: {kind}, ports: [{{name: a, port: 1}}, {{name: b, port: 2}}]}}"),
        )
    };
    assert_eq!(judge(&limit, &service("NodePort")), "error quota-exceeded");
    assert_eq!(judge(&limit, &service("ClusterIP")), "");
    assert_eq!(judge(&(limit + &service("NodePort")), &service("NodePort")), "");
}

#[test]
fn a_daemon_set_is_charged_for_each_node() {
    let cluster = |count| {
        quota("hard: {pods: '2'}")
            + &object("kubeseer/v1", "NodePool", "all", &format!("spec: {{count: {count}, allocatable: {{cpu: 4}}}}"))
    };
    assert_eq!(judge(&cluster(2), &workload("DaemonSet", &cpu("1"))), "");
    assert_eq!(judge(&cluster(3), &workload("DaemonSet", &cpu("1"))), "error quota-exceeded");
}

#[test]
fn a_job_that_can_wait_for_its_turn_is_no_error() {
    let (limit, web) = (quota("hard: {cpu: '2'}"), replicas("api", 2, &cpu("1")));
    assert_eq!(judge(&limit, &(web.clone() + &workload("Job", &cpu("1")))), "warning quota-exceeded");
    assert_eq!(judge(&limit, &(web + &workload("CronJob", &cpu("1")))), "error quota-exceeded");
}

#[test]
fn a_workload_scaled_to_zero_gets_a_warning_at_most() {
    let pod = format!("serviceAccountName: absent, {}", cpu("1"));
    assert_eq!(judge("", &replicas("web", 1, &pod)), "error missing-service-account");
    assert_eq!(judge("", &replicas("web", 0, &pod)), "warning missing-service-account");
    let windows_only = workload("DaemonSet", &format!("nodeSelector: {{kubernetes.io/os: windows}}, {pod}"));
    let found = judge(&object("v1", "Node", "a", ""), &windows_only);
    assert!(found.contains("warning missing-service-account") && !found.contains("error"), "{found}");
}

#[test]
fn pod_security_follows_level_and_version() {
    let safe = "allowPrivilegeEscalation: false, runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}";
    let with = |context: &str| {
        replicas("web", 1, &format!("containers: [{}]", container(&format!("securityContext: {{{context}}}"))))
    };
    let broken = "error pod-security";
    for (level, version, context, expected) in [
        ("restricted", "latest", format!("{safe}, capabilities: {{drop: [ALL], add: [NET_BIND_SERVICE]}}"), ""),
        ("restricted", "latest", format!("{safe}, capabilities: {{drop: [ALL], add: [CHOWN]}}"), broken),
        ("restricted", "latest", format!("{safe}, capabilities: {{drop: [all]}}"), broken),
        ("restricted", "v1.21", safe.into(), ""),
        ("baseline", "latest", "seccompProfile: {type: Unconfined}".into(), broken),
        ("baseline", "latest", "seLinuxOptions: {type: container_engine_t}".into(), ""),
        ("baseline", "v1.30", "seLinuxOptions: {type: container_engine_t}".into(), broken),
        ("privileged", "latest", "privileged: true".into(), ""),
    ] {
        assert_eq!(judge(&enforcing(level, version), &with(&context)), expected, "{level} {version} {context}");
    }
}

#[test]
fn a_deployment_at_zero_runs_the_pods_of_the_rollout_that_borrows_it() {
    let template = "{metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: 'web:1'}]}}";
    let spec = format!("spec: {{replicas: 0, selector: {{matchLabels: {{app: web}}}}, template: {template}}}");
    for (count, is_refused) in [(3, true), (1, false)] {
        let borrowing = format!("spec: {{replicas: {count}, workloadRef: {{kind: Deployment, name: web}}}}");
        let manifests = object("apps/v1", "Deployment", "web", &spec)
            + &object("argoproj.io/v1alpha1", "Rollout", "web", &borrowing)
            + &quota("hard: {pods: '2'}");
        let found = Project::with(&[("app.yaml", &manifests)]).findings(&["--complete"]);
        assert_eq!(found.iter().any(|it| it.starts_with("error quota-exceeded")), is_refused, "{found:?}");
    }
}
