//! The probes rules, in the shapes that their pages do not show.

use crate::pods::{assert_verdicts, deployment, in_every_shape, object, verdict};

const HTTP: &str = "ports: [{name: http, containerPort: 8080}]";

fn with_http_port(entries: &str) -> String {
    deployment(&format!("{HTTP}, {entries}"))
}

#[test]
fn one_wrong_name_in_three_probes_is_one_error_in_every_shape() {
    let probes = ["liveness", "readiness", "startup"].map(|kind| format!("{kind}Probe: {{tcpSocket: {{port: web}}}}"));
    for manifests in in_every_shape(&format!("{HTTP}, {}", probes.join(", "))) {
        assert_eq!(verdict(&manifests, &[]), "error probe-port-name", "{manifests}");
    }
}

#[test]
fn a_port_number_needs_something_that_contradicts_it() {
    let warning = "warning probe-port-number";
    let rows = [
        ("readinessProbe: {tcpSocket: {port: 3000}}", ""),
        ("readinessProbe: {tcpSocket: {port: 3000}}, env: [{name: PORT, value: '8080'}]", warning),
        ("readinessProbe: {tcpSocket: {port: 8081}}, env: [{name: PORT, value: '8080'}]", ""),
        ("startupProbe: {grpc: {port: 808}}", warning),
        ("readinessProbe: {tcpSocket: {port: 8008}}, args: ['--admin=:8008']", ""),
        (
            "readinessProbe: {httpGet: {path: /up, port: 9001}}, livenessProbe: {httpGet: {path: /up, port: http}}",
            warning,
        ),
        (
            "readinessProbe: {httpGet: {path: /ready, port: 9001}}, livenessProbe: {httpGet: {path: /up, port: http}}",
            "",
        ),
    ];
    assert_verdicts(&[], with_http_port, &rows);

    let behind = |port: &str| {
        with_http_port("livenessProbe: {httpGet: {port: 80}}")
            + &object("v1", "Service", "web", &format!("spec: {{selector: {{app: web}}, ports: [{port}]}}"))
    };
    assert_verdicts(&[], behind, &[("{port: 80, targetPort: 8080}", warning), ("{port: 80}", "")]);
}

#[test]
fn liveness_may_check_itself_but_no_other_service() {
    let with = |line: &str| {
        let variables =
            "env: [{name: DB, value: db.example.com}, {name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]";
        deployment(&format!("{variables}, livenessProbe: {{exec: {{command: [sh, -c, '{line}']}}}}"))
    };
    let warning = "warning liveness-checks-dependency";
    let rows = [
        ("redis-cli -h cache ping", warning),
        ("mysqladmin ping --host=$DB", warning),
        ("nc -z -w 2 queue 5672", warning),
        ("wget -qO- https://auth.example.com/up | grep ok", warning),
        ("redis-cli -h $IP ping", ""),
        ("redis-cli -h $(hostname) ping", ""),
        ("curl -f http://[::1]:8080/up", ""),
        ("curl --unix-socket /run/app.sock http://app/up", ""),
        ("curl -f http://web:8080/up", ""),
    ];
    assert_verdicts(&[], with, &rows);
}

#[test]
fn a_slow_start_must_be_shown_by_the_same_check_or_a_sleep() {
    let warning = "warning killed-before-ready";
    let rows = [
        ("startupProbe: {grpc: {port: 8080}}, readinessProbe: {grpc: {port: 8080}, initialDelaySeconds: 90}", warning),
        (
            "livenessProbe: {httpGet: {port: http}}, readinessProbe: {tcpSocket: {port: 8080}, initialDelaySeconds: 90}",
            warning,
        ),
        (
            "livenessProbe: {tcpSocket: {port: http}}, readinessProbe: {httpGet: {port: http}, initialDelaySeconds: 90}",
            "",
        ),
        (
            "livenessProbe: {httpGet: {port: http}}, readinessProbe: {httpGet: {port: http}, initialDelaySeconds: 35}",
            "",
        ),
        ("livenessProbe: {httpGet: {port: http}}, command: [bash, -c], args: ['echo wait; sleep 2m; serve']", warning),
        ("livenessProbe: {httpGet: {port: http}}, command: [sh, -c, 'serve & sleep 600']", ""),
        ("livenessProbe: {exec: {command: [ls]}}, command: [sleep, '3600']", ""),
    ];
    assert_verdicts(&[], with_http_port, &rows);
}

#[test]
fn schemes_hosts_commands_and_hooks() {
    let rows = [
        ("readinessProbe: {httpGet: {port: http, scheme: HTTPS}}", "warning probe-protocol"),
        ("readinessProbe: {httpGet: {port: http, scheme: HTTPS}}, args: [--tls-cert=/tls/crt]", ""),
        ("livenessProbe: {tcpSocket: {port: http, host: '::1'}}", "warning probe-host"),
        ("livenessProbe: {httpGet: {port: http, host: auth.shop.svc}}", "warning probe-host"),
        ("readinessProbe: {exec: {command: [ps, aux, '|', grep, app]}}", "warning probe-command"),
        ("lifecycle: {preStop: {exec: {command: [sleep 5]}}}", "error probe-command"),
        (
            "lifecycle: {preStop: {exec: {command: [sh, -c, 'sleep 20; drain; sleep 20']}}}",
            "warning prestop-outlasts-grace",
        ),
        ("lifecycle: {preStop: {exec: {command: [sh, -c, 'nginx -s quit; sleep 60']}}}", ""),
    ];
    assert_verdicts(&[], with_http_port, &rows);
}
