//! Values at and beyond the edges of what fields accept.

use fastrand::Rng;
use serde_json::{Value, json};

const NUMBERS: &str = "-5 -1 0 0 1 1 2 3 10 30 31 46 99 100 101 255 256 420 511 512 599 600 644 1800 1801 3600 3601 8080 \
    10001 29999 30000 32767 32768 65535 65536 86400 86401 100001 1000000000 1000000001 2147483647 2147483648 4294967297";

/// Texts for any field, separated by `|`.
const TEXTS: &str = "a|A|1|80|1st|web|Web|web_app|web.app|web-|-web|web.|.web|web..app|web--app|web app| web|web |a/b|\
    a/b/c|/a|a/|.|..|..a|../a|a/../b|/|*|a:b|a=b|a,b|100%|50%|0%|150%|true|None|w\u{e9}b|_a|example.com/a|Example.com/a|\
    example.com/|example_com/a|kubernetes.io/a|system:a|system-a|*.example.com|10.0.0.1|http://example.com";

const QUANTITIES: &str = "0|1|2|-1|0.5|1.5|1m|100m|1500m|1000m|0.0001|64|1k|1Ki|1M|1Mi|3Mi|1024Ki|1G|1Gi|100Gi|-1Gi|1e3|1E|1GB|1gi|1K|1 Gi|+1|.5";

const ADDRESSES: &str = "0.0.0.0|127.0.0.1|169.254.0.9|224.0.0.5|192.0.2.300|192.0.2|192.0.02.1|192.0.2.1:53|192.0.2.9|::|::1|\
    fe80::1|2001:db8::9|2001:DB8::9|::ffff:192.0.2.1|0.0.0.0/0|10.0.0.0/8|10.1.0.0/16|10.1.2.3/16|10.0.0.0/33|10.0.0.0/08|\
    192.0.2.0/24|::/0|2001:db8::/64| 192.0.2.0/24|None|none|db.example.com|db.example.com.";

const RESOURCES: &str = "cpu|CPU|memory|storage|ephemeral-storage|gpu|pods|services|example.com/gpu|requests.example.com/gpu|\
    kubernetes.io/batteries|hugepages-2Mi|hugepages-1Gi|hugepages-big|requests.cpu|limits.memory|requests.storage|\
    limits.storage|requests.hugepages-2Mi|limits.hugepages-2Mi|count/pods|limits.ephemeral-storage";

/// Texts for the fields whose names, in lower case, hold one of these words.
const TEXTS_BY_FIELD: [(&str, &str); 20] = [
    ("ip|cidr|except|addresses|nameservers|ranges|host", ADDRESSES),
    ("cpu|memory|storage|size|divisor|value|gpu|hugepages|pods|services", QUANTITIES),
    ("resource", RESOURCES),
    (
        "schedule",
        "* * * * *|* * * *|* * * * * *|60 * * * *|0 24 * * *|0 0 32 * *|0 0 * 0 *|0 0 * * 7|0 0 ? * MON-fri|0 0 * jan,DEC *|\
         5/10 * * * *|*/0 * * * *|*/61 * * * *|1-2-3 * * * *|*-5 * * * *|5-1 * * * *|1,,2 * * * *|+1 * * * *|1/2/3 * * * *|\
         0 0 * * 1#2|0 0 1W * *| 0  0 * * * |@daily|@Daily|@daily |@annually|@every 90s|@every 1h30m|@every 1d|@every -1s|\
         @every 5|@every .s|@every|TZ=UTC 0 0 * * *",
    ),
    (
        "timezone",
        "UTC|utc|Etc/UTC|Etc/GMT+2|GMT|CET|EST|PST|Local|Asia/Kolkata|Asia/Calcutta|asia/tokyo|US/Pacific|Europe|Mars/Base",
    ),
    (
        "fieldpath",
        "metadata.name|metadata.uid|metadata.labels|metadata.annotations|metadata.labels['a']|metadata.labels['A/b']|\
         metadata.annotations['A/b']|metadata.labels['']|metadata.labels[a]|metadata.labels.a|metadata.name['a']|spec.host|\
         spec.nodeName|spec.restartPolicy|spec.serviceAccountName|status.hostIPs|status.podIP|status.phase",
    ),
    ("operator", "In|NotIn|Exists|DoesNotExist|Gt|Lt|Equal"),
    (
        "policy",
        "Always|Never|OnFailure|IfNotPresent|None|Default|Local|Cluster|Retain|Delete|Recycle|Failed|TerminatingOrFailed",
    ),
    (
        "policy",
        "RestartContainer|NotRequired|MountOption|Recursive|SingleStack|PreferDualStack|RequireDualStack|Disabled",
    ),
    (
        "type",
        "ClusterIP|NodePort|LoadBalancer|ExternalName|Recreate|OnDelete|RollingUpdate|Localhost|Unconfined|Container|Pod",
    ),
    (
        "type",
        "Resource|Pods|Object|External|Value|AverageValue|Utilization|Exact|ImplementationSpecific|IPv4|IPv6|FQDN",
    ),
    (
        "kind",
        "Role|ClusterRole|User|Group|ServiceAccount|ReplicationController|PersistentVolumeClaim|Event|Managed|Shared",
    ),
    ("apiversion|apigroup", "v1|v2|apps|apps/v1|/v1|apps/|a/b/c|rbac.authorization.k8s.io|snapshot.storage.k8s.io"),
    (
        "scope",
        "Terminating|NotTerminating|BestEffort|NotBestEffort|PriorityClass|CrossNamespacePodAffinity|VolumeAttributesClass",
    ),
    ("mode", "ReadWriteOnce|ReadWriteOncePod|ReadOnlyMany|Block|Indexed|NonIndexed|Immediate"),
    (
        "effect|action|propagation|readonly|mount",
        "NoSchedule|NoExecute|FailIndex|Ignore|Bidirectional|None|Enabled|Disabled|Unmasked",
    ),
    ("path", "/a//b|/a/./b|/a/..|/a/.|/a%2Fb|/a/|/a b|/a(.*)|a/./b|./a|a..b|/data|/tmp"),
    ("indexes", "0|0,1|1,0|0-0|0-2|2-1|0-9|0,|-1|0-1,1|0-1-2"),
    ("finalizers|add", "orphan|foregroundDeletion|kubernetes|cleanup|SYS_ADMIN|CAP_SYS_ADMIN"),
    (
        "name|searches",
        "linux|windows|net.core.somaxconn|kernel.shmmax|kernel/msgmax|a\\b|a\\b\\c|_tcp.example.com|a_b.example.com.",
    ),
];

fn pick(choices: &str, random: &mut Rng) -> String {
    random.choice(choices.split('|').collect::<Vec<_>>()).unwrap_or_default().into()
}

fn number(random: &mut Rng) -> Value {
    let numbers: Vec<i64> = NUMBERS.split_whitespace().filter_map(|number| number.parse().ok()).collect();
    json!(random.choice(numbers))
}

/// Another scalar of the same type, mostly.
pub fn odd(old: &Value, field: &str, random: &mut Rng) -> Option<Value> {
    let takes_both = ["port", "targetPort", "maxSurge", "maxUnavailable", "minAvailable"].contains(&field);
    Some(match old {
        Value::Bool(old) => json!(!old),
        Value::Number(_) | Value::String(_) if takes_both && random.bool() => {
            if random.bool() {
                number(random)
            } else {
                json!(pick(TEXTS, random))
            }
        }
        Value::Number(_) => number(random),
        Value::String(old) => json!(odd_text(old, field, random)),
        _ => return None,
    })
}

fn odd_text(old: &str, field: &str, random: &mut Rng) -> String {
    let field = field.to_lowercase();
    let fitting: Vec<_> =
        TEXTS_BY_FIELD.iter().filter(|(words, _)| words.split('|').any(|word| field.contains(word))).collect();
    match (random.choice(fitting), random.u8(..10)) {
        (Some((_, texts)), 0..5) => pick(texts, random),
        (_, 0..7) => pick(TEXTS, random),
        _ => slip(old, random),
    }
}

/// A wrong case, a lost or added character, or a length at the edge of a limit.
fn slip(old: &str, random: &mut Rng) -> String {
    match random.u8(..7) {
        0 => old.to_lowercase(),
        1 => old.to_uppercase(),
        2 => old.chars().skip(1).collect(),
        3 => format!("{old}{}", pick("s|-|.|/|_1| ", random)),
        _ => {
            let length = random.choice([15, 16, 52, 53, 61, 63, 64, 65, 253, 254]).unwrap_or_default();
            old.chars().chain(std::iter::repeat('x')).take(length).collect()
        }
    }
}

pub fn odd_key(old: &str, random: &mut Rng) -> String {
    let is_resource = RESOURCES.split('|').any(|resource| resource == old);
    if is_resource && random.bool() { pick(RESOURCES, random) } else { odd_text(old, "", random) }
}

pub fn empty(old: &Value, random: &mut Rng) -> Value {
    match old {
        _ if random.u8(..4) == 0 => Value::Null,
        Value::Array(_) => json!([]),
        Value::Object(_) => json!({}),
        Value::Number(_) => json!(0),
        _ => json!(""),
    }
}

pub fn of_another_type(old: &Value, random: &mut Rng) -> Value {
    let choices = [json!(old.to_string()), json!([old]), json!({"name": old}), json!(1), json!(1.5), json!(true)];
    random.choice(choices).unwrap_or_default()
}
