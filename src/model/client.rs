//! Whom the well-known clients in a script connect to.

use std::net::IpAddr;

use super::shell::Step;

/// These take their server as `-h HOST` or `--host HOST`.
const DATABASE_CLIENTS: [&str; 10] = [
    "pg_isready",
    "psql",
    "mysql",
    "mysqladmin",
    "mariadb",
    "mariadb-admin",
    "redis-cli",
    "valkey-cli",
    "mongo",
    "mongosh",
];

/// The host or URL that a well-known client connects to.
pub fn contacted<'a>(step: &Step<'a>) -> Option<&'a str> {
    let (program, arguments) = step.call();
    let url = || arguments.iter().copied().find(|word| word.contains("://") && !word.starts_with('-'));
    let after = |option: &str| arguments.windows(2).find(|pair| pair[0] == option).map(|pair| pair[1]);
    let joined = |start: &str| arguments.iter().find_map(|word| word.strip_prefix(start).filter(|it| !it.is_empty()));
    match program {
        // The URL then only fills in the request.
        "curl" if ["--unix-socket", "--resolve", "--connect-to", "-x"].iter().any(|it| arguments.contains(it)) => None,
        "curl" | "wget" => url().or(arguments.last().copied().filter(|word| word.starts_with('$'))),
        "grpc_health_probe" | "grpc-health-probe" => joined("-addr=").or(joined("--addr=")).or(after("-addr")),
        "nc" | "ncat" | "ping" => {
            let is_host =
                |word: &&str| !word.starts_with(['-', '/']) && !word.contains('>') && word.parse::<u32>().is_err();
            arguments.iter().copied().find(is_host)
        }
        _ if DATABASE_CLIENTS.contains(&program) => {
            after("-h").or(after("--host")).or(joined("--host=")).or(joined("-h")).or_else(url)
        }
        _ => None,
    }
}

pub fn host_of(target: &str) -> &str {
    let authority =
        target.split_once("://").map_or(target, |(_, rest)| rest).split(['/', '?']).next().unwrap_or_default();
    let address = authority.rsplit('@').next().unwrap_or_default();
    if address.parse::<IpAddr>().is_ok() { address } else { address.split(':').next().unwrap_or_default() }
}

/// Whether a connection to this host stays on the machine, or in the Pod, that opens it.
pub fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<std::net::IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|it| it.is_loopback() || it.is_unspecified())
}

/// The port that a step asks for at `target`, where it is written as a number.
pub fn port_of(step: &Step, target: &str) -> Option<i32> {
    let authority = target.split_once("://").map_or(target, |(_, rest)| rest).split(['/', '?']).next()?;
    let (program, arguments) = step.call();
    let written = match authority.rsplit_once(':') {
        Some((_, port)) => port,
        None if target.starts_with("http://") => "80",
        None if matches!(program, "nc" | "ncat") => arguments.windows(2).find(|pair| pair[0] == target)?[1],
        None => arguments.windows(2).find(|pair| matches!(pair[0], "-p" | "-P" | "--port"))?[1],
    };
    written.parse().ok()
}
