//! What probes and hooks have in common: the kubelet runs their command, or sends their request from the Node.

use k8s_openapi::api::core::v1::{Container, HTTPGetAction, LifecycleHandler, Service};

use super::command_line::Slip;
use crate::diagnostic::Severity;
use crate::index::Index;
use crate::model::client::is_loopback;
use crate::model::{At, Command, Place, Workload, at, shell_references, variable_references};
use crate::predict::network::Port;

fn slip<'a>(severity: Severity, place: impl Into<Place<'a>>, problem: String, help: &'static str) -> Option<Slip<'a>> {
    Some(Slip { severity, place: place.into(), problem, help })
}

/// Why a connection to `host` does not reach the Pod.
pub fn host_fault(host: &str, workload: &Workload, unit: &Index) -> Option<&'static str> {
    let is_service = |name: &str| unit.find::<Service>(workload.object.namespace(), name).found().is_some();
    if is_loopback(host) {
        (workload.pod.host_network != Some(true)).then_some("which is the Node and not the Pod")
    } else if host.contains("$(") {
        Some("but variables are not expanded there")
    } else if host.contains('/') || host.matches(':').count() == 1 {
        Some("but `host` takes no scheme, port or path")
    } else {
        (host.ends_with(".svc") || host.contains(".svc.") || is_service(host))
            .then_some("but the Node does not resolve the names of Services")
    }
}

/// A header that cannot be sent, or a path with a variable in it.
pub fn in_request<'a>(request: At<'a, HTTPGetAction>, container: &Container) -> Option<Slip<'a>> {
    for header in at!(request.http_headers?).into_iter().flat_map(|headers| headers.items()) {
        if header.value.value.bytes().any(|byte| byte.is_ascii_control() && byte != b'\t') {
            let problem = format!("header {} has a line break or a control character, so nothing is sent", header.name);
            return slip(Severity::Error, at!(header.value), problem, "remove it; a block scalar needs `|-`, not `|`");
        }
    }
    let headers = at!(request.http_headers?).into_iter().flat_map(|headers| headers.items());
    let mut texts = at!(request.path?).into_iter().chain(headers.map(|header| at!(header.value)));
    let (text, name) = texts.find_map(|text| {
        let mut names = variable_references(text.value).chain(shell_references(text.value));
        Some((text, names.find(|name| defines(container, name))?))
    })?;
    let problem = format!("{name} is sent as written, since no variable is expanded in a request");
    slip(Severity::Warning, text, problem, "write the value out, or use an `exec` action with a shell")
}

fn defines(container: &Container, name: &str) -> bool {
    container.env.iter().flatten().any(|variable| variable.name == name)
}

/// In a probe the kubelet expands `$(NAME)` from literal values only, and in a hook not at all.
pub fn in_variables<'a>(
    command: &Command<'a>,
    container: At<'a, Container>,
    is_probe: bool,
    unit: &Index<'a>,
) -> Option<Slip<'a>> {
    const HELP: &str = "let a shell expand it: `[sh, -c, 'PROGRAM \"$NAME\"']`";
    for &word in command.words.iter().filter(|word| word.contains('$')) {
        for name in
            variable_references(word.value).filter(|name| !name.contains(|c: char| c.is_lowercase() || c == ' '))
        {
            let fate = match container.env.iter().flatten().rfind(|variable| variable.name == name) {
                Some(_) if !is_probe => "is not expanded: a hook gets no variables that way",
                Some(variable) if variable.value_from.is_some() => "is empty: a probe sees no `valueFrom` that way",
                None if unit.may_import_variable(container, name) => "is not expanded: only `env` is seen that way",
                _ => continue,
            };
            return slip(Severity::Warning, word, format!("$({name}) {fate}"), HELP);
        }
        let for_shell = shell_references(word.value).find(|name| defines(&container, name));
        if let Some(name) = for_shell.filter(|_| !command.may_be_reread()) {
            return slip(
                Severity::Warning,
                word,
                format!("${name} is passed on as written, since no shell runs"),
                HELP,
            );
        }
    }
    None
}

/// Why a hook fails, apart from the words of its command and the files that it runs.
pub fn in_hook<'a>(
    hook: At<'a, LifecycleHandler>,
    container: At<'a, Container>,
    workload: &Workload,
    unit: &Index<'a>,
) -> Option<Slip<'a>> {
    if let Some(socket) = at!(hook.tcp_socket?) {
        let problem = "`tcpSocket` passes the API server, but no kubelet can run it".into();
        return slip(Severity::Error, socket, problem, "use `exec`, `httpGet` or `sleep`");
    }
    if let Some(command) = at!(hook.exec?).and_then(Command::of_action) {
        return in_variables(&command, container, false, unit);
    }
    let request = at!(hook.http_get?)?;
    let is_declared = |name| container.ports.iter().flatten().any(|port| port.name.as_deref() == Some(name));
    if let Port::Name(name) = Port::from(&request.value.port)
        && !is_declared(name)
        && name.parse::<i32>().is_err()
    {
        let problem = format!("port {name} is not one that the container declares");
        return slip(Severity::Error, at!(request.port), problem, "name one of the container's ports, or use a number");
    }
    let host = at!(request.host?).filter(|host| !host.is_empty());
    if let Some((host, fault)) = host.and_then(|host| Some((host, host_fault(&host, workload, unit)?))) {
        let problem = format!("the kubelet connects to {}, {fault}", *host);
        return slip(Severity::Warning, host, problem, "remove `host`, which defaults to the Pod's address");
    }
    in_request(request, &container)
}
