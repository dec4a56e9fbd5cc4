//! Containers and commands that never end.

use k8s_openapi::api::core::v1::Container;

use crate::diagnostic::Severity;
use crate::model::shell::{Joint, Step, base_name};
use crate::model::{At, Command, Image, Place, at};

/// A sleep this long waits for nothing.
const DAY: i64 = 86_400;
/// Images whose default command serves until it is stopped.
const SERVERS: [&str; 11] = [
    "nginx",
    "httpd",
    "redis",
    "memcached",
    "postgres",
    "mysql",
    "envoy",
    "fluent-bit",
    "pause",
    "cloud-sql-proxy",
    "alloydb-auth-proxy",
];

/// How sure it is, where it is written, and the reason.
pub type Endless<'a> = (Severity, Place<'a>, &'static str);

pub fn why_endless(container: At<'_, Container>) -> Option<Endless<'_>> {
    let image = Image::split(container.value.image.as_deref().unwrap_or_default());
    let (name, command) = (base_name(image.path), Command::of(container));
    let is_default = |it: &Command| !it.is_whole && name.ends_with("-proxy");
    if SERVERS.contains(&name) && command.as_ref().is_none_or(is_default) {
        return Some((Severity::Warning, at!(container.image).place, "its image runs a server"));
    }
    let command = command?;
    why_command_is_endless(&Command { is_whole: command.is_whole || image.is_distribution(), ..command })
}

pub fn why_command_is_endless<'a>(command: &Command<'a>) -> Option<Endless<'a>> {
    let (steps, place) = command.steps();
    let (mut is_sure, mut is_guarded) = (command.is_whole, false);
    for (position, step) in steps.iter().enumerate() {
        let (program, arguments) = step.call();
        is_guarded &= step.before != Joint::Sequence;
        if step.is_awaited() && !is_guarded {
            let severity = if is_sure && step.before == Joint::Sequence { Severity::Error } else { Severity::Warning };
            let follows = |it: &&str| matches!(*it, "-f" | "-F" | "--follow");
            match step.sleep_seconds() {
                Some(i64::MAX) => return Some((severity, place, "it sleeps forever")),
                Some(DAY..) => return Some((Severity::Warning, place, "it sleeps for a day or more")),
                _ if program == "tail" && arguments.iter().any(follows) && !place.text()?.contains("--pid") => {
                    let severity = if arguments.contains(&"/dev/null") { severity } else { Severity::Warning };
                    return Some((severity, place, "`tail` follows a file forever"));
                }
                _ if is_endless_loop(&steps[position..], place.text()?) => {
                    return Some((Severity::Warning, place, "its loop has no way out"));
                }
                _ => {}
            }
        }
        if step.words.iter().any(|word| matches!(*word, "exit" | "exec")) {
            return None;
        }
        is_guarded |= matches!(program, "[" | "[[" | "test");
        // A signal from a background job, or another file's `exit`, may end the script.
        is_sure &= step.after != Joint::Background && !matches!(program, "trap" | "." | "source" | "eval");
    }
    None
}

fn is_endless_loop(steps: &[Step], script: &str) -> bool {
    let [keyword, condition, rest @ ..] = steps else { return false };
    let is_always = matches!(
        (keyword.call().0, condition.words.as_slice()),
        ("while", ["true" | ":" | "/bin/true"] | ["[", "1" | "true", "]"] | ["sleep", _]) | ("until", ["false"])
    );
    is_always
        && condition.after == Joint::Sequence
        && rest.iter().find(|step| step.depth == 0).is_some_and(Step::is_awaited)
        && !["break", "exit", "exec", "kill"].iter().any(|word| script.contains(word))
}
