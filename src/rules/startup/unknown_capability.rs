use crate::diagnostic::Severity;
use crate::model::has_placeholder;
use crate::rules::prelude::*;
use crate::support::spelling;

check!(startup / "unknown-capability", workload: check);

/// Those that containerd gives a container that drops none.
const DEFAULT: &str = "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE NET_RAW SETFCAP SETGID \
    SETPCAP SETUID SYS_CHROOT";
const FURTHER: &str = "ALL AUDIT_CONTROL AUDIT_READ BLOCK_SUSPEND BPF CHECKPOINT_RESTORE DAC_READ_SEARCH IPC_LOCK \
    IPC_OWNER LEASE LINUX_IMMUTABLE MAC_ADMIN MAC_OVERRIDE NET_ADMIN NET_BROADCAST PERFMON SYSLOG SYS_ADMIN SYS_BOOT \
    SYS_MODULE SYS_NICE SYS_PACCT SYS_PTRACE SYS_RAWIO SYS_RESOURCE SYS_TIME SYS_TTY_CONFIG WAKE_ALARM";

fn check(workload: &Workload, _: &Index, report: &mut Report) {
    let known = || DEFAULT.split(' ').chain(FURTHER.split(' '));
    for (_, container) in workload.containers() {
        let Some(context) = at!(container.security_context?).filter(|it| it.privileged != Some(true)) else { continue };
        let Some(written) = at!(context.capabilities?) else { continue };
        for (verb, list) in [("adds", at!(written.add)), ("drops", at!(written.drop))] {
            let is_unknown = |name: &At<String>| !known().any(|known| known.eq_ignore_ascii_case(name));
            for name in list.items().filter(is_unknown).filter(|name| !has_placeholder(name)) {
                let upper = name.to_ascii_uppercase();
                let bare = upper.trim_start_matches("CAP_");
                let meant = known().find(|known| *known == bare).or_else(|| spelling::closest(bare, known()));
                let is_held = written.drop.is_none() && DEFAULT.split(' ').any(|default| Some(default) == meant);
                let severity = if verb == "adds" && !is_held { Severity::Warning } else { Severity::Note };
                let owner = format!("container {} of {workload}", container.name);
                let finding = report
                    .add(severity, name, format!("{owner} {verb} capability {}, which containerd ignores", *name))
                    .label("names go without `CAP_`, and must be known to the kernel")
                    .symptom(match verb {
                        "adds" => "the container starts without it, and the program gets `Operation not permitted`",
                        _ => "the container keeps the capability",
                    });
                if let Some(meant) = meant {
                    let fix = Fix::replace(name.place.value_span(), name.value, meant).unsafe_to_assume();
                    finding.help(format!("did you mean `{meant}`?")).fix(fix);
                }
                finding.help("use a name from `man 7 capabilities`, without `CAP_`");
            }
        }
    }
}
