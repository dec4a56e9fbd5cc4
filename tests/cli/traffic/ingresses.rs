//! Ingresses.

use super::*;

/// `name` may go on with annotations; an empty `class` is none.
fn ingress(name: &str, class: &str, path_type: &str, backend: &str) -> String {
    let class = if class.is_empty() { String::new() } else { format!("ingressClassName: {class},") };
    let path = format!("{{path: /, pathType: {path_type}, backend: {{service: {{{backend}}}}}}}");
    with_spec(
        "networking.k8s.io/v1",
        "Ingress",
        name,
        &format!("{class} rules: [{{host: a.example.com, http: {{paths: [{path}]}}}}]"),
    )
}

fn class(name: &str, controller: &str) -> String {
    with_spec("networking.k8s.io/v1", "IngressClass", name, &format!("controller: {controller}"))
}

#[test]
fn only_some_controllers_take_a_target_port() {
    let with = |name| {
        service("web", "app: web", "{port: 80, targetPort: 8080}")
            + &ingress("shop", name, "Prefix", "name: web, port: {number: 8080}")
    };
    let rows = [
        (with("public") + &class("public", "k8s.io/ingress-nginx"), ""),
        (with("nginx") + &class("nginx", "nginx.org/ingress-controller"), "error backend-port-missing"),
        (with("nginx"), ""),
        (with("traefik"), "error backend-port-missing"),
        (with("public"), "warning backend-port-missing"),
    ];
    assert_verdicts(&[], &rows);
}

#[test]
fn an_ingress_of_no_class_needs_a_default_or_the_annotation() {
    let with = |name| {
        web("web")
            + &class("traefik", "traefik.io/ingress-controller")
            + &ingress(name, "", "Prefix", "name: web, port: {name: http}")
    };
    let rows =
        [(with("shop"), "warning class-missing"), (with("shop, annotations: {kubernetes.io/ingress.class: gce}"), "")];
    assert_verdicts(COMPLETE, &rows);
}

#[test]
fn paths_are_duplicates_only_on_one_load_balancer() {
    let (to_web, to_blog) = ("name: web, port: {number: 80}", "name: blog, port: {number: 80}");
    let first = |class| ingress("shop", class, "Prefix", to_web);
    let canary = "blog, annotations: {nginx.ingress.kubernetes.io/canary: 'true'}";
    let rows = [
        (first("nginx") + &ingress("other/blog", "nginx", "Prefix", to_blog), "warning ingress-path-duplicate"),
        (first("nginx") + &ingress("blog", "nginx", "Exact", to_blog), ""),
        (first("nginx") + &ingress("blog", "internal", "Prefix", to_blog), ""),
        (first("nginx") + &ingress("blog", "nginx", "Prefix", to_web), ""),
        (first("nginx") + &ingress(canary, "nginx", "Prefix", to_blog), ""),
        (first("alb") + &ingress("blog", "alb", "Prefix", to_blog), ""),
    ];
    assert_verdicts(&[], &rows);
}
