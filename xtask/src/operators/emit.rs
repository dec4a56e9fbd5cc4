//! The text of the catalog, whose form `src/schema/catalog/mod.rs` describes.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

use anyhow::{Result, ensure};

use super::model::{Field, Kind, Type};

// The sources lose three things that a CRD says. These tables put them back.

/// By group: fields that are required and have a default, so that a manifest may leave them out.
const DEFAULTED: [(&str, &[&str]); 11] = [
    ("external-secrets.io", &["apiHost", "environment", "mountPath", "path", "project"]),
    ("generators.external-secrets.io", &["allowRepeat", "length", "mountPath", "noUpper", "path"]),
    ("grafana.integreatly.org", &["for", "kind"]),
    ("helm.toolkit.fluxcd.io", &["provider"]),
    ("image.toolkit.fluxcd.io", &["kind", "strategy"]),
    ("karpenter.sh", &["nodes"]),
    ("keda.sh", &["type"]),
    ("opentelemetry.io", &["managementState"]),
    ("pkg.crossplane.io", &["hashAlgorithm", "name"]),
    ("postgresql.cnpg.io", &["enabled", "instances"]),
    ("source.toolkit.fluxcd.io", &["provider"]),
];

/// By group: fields that keep more than they declare.
const OPEN: [(&str, &[&str]); 5] = [
    ("bitnami.com", &["metadata"]),
    ("ceph.rook.io", &["external", "network", "placement", "resources", "statusCheck", "volumeClaimTemplate"]),
    ("kyverno.io", &["preconditions"]),
    ("opentelemetry.io", &["config"]),
    ("operator.victoriametrics.com", &["extraEnvs"]),
];

/// By kind: a field beside `spec`.
const AT_THE_TOP: [(&str, &str); 3] =
    [("Application", "operation"), ("CiliumClusterwideNetworkPolicy", "specs"), ("CiliumNetworkPolicy", "specs")];

pub fn catalog(kinds: &[Kind]) -> Result<String> {
    let mut by_group: BTreeMap<&str, Vec<&Kind>> = BTreeMap::new();
    for kind in kinds {
        by_group.entry(&kind.group).or_default().push(kind);
    }
    let mut text = String::from("Written by `cargo xtask operators` from the packages in sources.tsv. Do not edit.\n");
    for (group, kinds) in by_group {
        let mut types = Types { group, lines: Vec::new(), numbers: HashMap::new() };
        writeln!(text, "@{group}")?;
        for kind in kinds {
            let scope = if kind.is_namespaced { "Namespaced" } else { "Cluster" };
            writeln!(text, "{} {} {scope} {}", kind.name, kind.version, types.code_of(&root_of(kind))?)?;
        }
        writeln!(text, "\n{}", types.lines.join("\n"))?;
    }
    Ok(text)
}

fn root_of(kind: &Kind) -> Type {
    let field = |name: &str, of_type| Field { name: name.into(), is_required: false, of_type };
    let mut fields = vec![field("spec", kind.spec.clone()), field("status", Type::Any)];
    fields.extend(AT_THE_TOP.iter().filter(|(owner, _)| *owner == kind.name).map(|(_, name)| field(name, Type::Any)));
    Type::Struct(fields)
}

/// The structs and enums of one group. Equal ones share a line.
struct Types<'a> {
    group: &'a str,
    lines: Vec<String>,
    numbers: HashMap<String, usize>,
}

impl Types<'_> {
    fn code_of(&mut self, of_type: &Type) -> Result<String> {
        Ok(match of_type {
            Type::Any => "*".into(),
            Type::String => "s".into(),
            Type::Bool => "b".into(),
            Type::Integer => "i".into(),
            Type::Number => "n".into(),
            Type::IntOrString => "x".into(),
            Type::List(item) => format!("[{}", self.code_of(item)?),
            Type::Map(value) => format!("{{{}", self.code_of(value)?),
            Type::Enum(values) => self.number_of(serde_json::to_string(values)?),
            Type::Struct(fields) => {
                let words = fields.iter().map(|field| self.word_of(field)).collect::<Result<Vec<_>>>()?;
                self.number_of(words.join(" "))
            }
        })
    }

    fn word_of(&mut self, Field { name, is_required, of_type }: &Field) -> Result<String> {
        ensure!(!name.contains([' ', '=', '!', '@', '[']), "{} has a field named `{name}`", self.group);
        let is_among = |table: &[(&str, &[&str])]| {
            table.iter().any(|(group, names)| *group == self.group && names.contains(&name.as_str()))
        };
        let mark = if *is_required && !is_among(&DEFAULTED) { "!" } else { "" };
        let of_type = if is_among(&OPEN) { &Type::Any } else { of_type };
        Ok(format!("{name}{mark}={}", self.code_of(of_type)?))
    }

    fn number_of(&mut self, line: String) -> String {
        let number = self.numbers.entry(line).or_insert_with_key(|line| {
            self.lines.push(line.clone());
            self.lines.len() - 1
        });
        number.to_string()
    }
}
