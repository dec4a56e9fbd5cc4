use crate::diagnostic::secrets::{is_credential_field, is_credential_variable, is_no_value, passwords_in};
use crate::fleet::UnitKind;
use crate::model::{Place, has_placeholder};
use crate::rules::prelude::*;
use crate::support::wording::listed;

check!(startup / "plain-password" in Security, object: check);

const MOST_RELATED: usize = 4;
/// Encrypted, or left for a tool or a person to fill in.
const STAND_INS: [&str; 11] = ["your", "!env", "!secret", "ENC[", "<", "ref+", "vault:", "secret:", "$", "%", "op://"];

fn check(object: &Object, unit: &Index, report: &mut Report) {
    let mut found: Vec<(&str, Place)> = Vec::new();
    if object.is("", "ConfigMap") {
        let entries = object.place().key("data").entries();
        found.extend(entries.filter(|(key, value)| holds_password(value, |text| is_credential_field(key, text))));
    }
    for (_, container) in Workload::of(object).iter().flat_map(Workload::containers) {
        for variable in container.place.key("env").items() {
            let (name, value) = (variable.key("name").text().unwrap_or_default(), variable.key("value"));
            found.extend(holds_password(&value, |_| is_credential_variable(name)).then_some((name, value)));
        }
    }
    let Some((_, first)) = found.first() else { return };
    let mut names: Vec<&str> = found.iter().map(|(name, _)| *name).collect();
    names.sort_unstable();
    names.dedup();
    let finding = report.warning(*first, format!("{object} holds a credential in plain text, in {}", listed(names)));
    finding.span(first.key_span()).help("move it to a Secret, and change it if it has been committed");
    finding.symptom(match unit.unit_of(object).kind {
        UnitKind::Stdin => format!("whoever may read the {} can read it", object.kind),
        _ => format!("whoever can read the repository, or the {} in the cluster, can read it", object.kind),
    });
    for (_, place) in found.iter().skip(1).take(MOST_RELATED) {
        finding.related(*place, "and here");
    }
}

fn holds_password(place: &Place, is_named_so: impl Fn(&str) -> bool) -> bool {
    let Some(value) = place.text().map(str::trim) else { return false };
    if is_named_so(value) && is_literal(value) {
        return true;
    }
    // A connection string, or a file of settings.
    let unquoted = |text: &'_ str| text.trim().trim_matches(['"', '\'', '\\', ',', ';']).to_owned();
    let is_comment =
        |at: usize| value[..at].rsplit('\n').next().is_some_and(|line| line.trim_start().starts_with(['#', ';']));
    passwords_in(value)
        .into_iter()
        .any(|range| is_literal(&unquoted(&value[range.clone()])) && !is_comment(range.start))
}

/// What is hidden in doubt is not reported in doubt: a path, an address, a small number, the name of a Secret.
fn is_literal(value: &str) -> bool {
    let is_name = ["secret", "cert", "tls", "credentials"]
        .iter()
        .any(|word| value.split('-').skip(1).any(|part| part.starts_with(word)));
    let is_location = value.starts_with(['/', '.', '~']) || value.starts_with("http") && value.contains("://");
    let is_small_number = value.len() < 6 && value.bytes().all(|byte| byte.is_ascii_digit());
    let is_filled_in =
        has_placeholder(value) || value.contains("$(") || STAND_INS.iter().any(|mark| value.starts_with(mark));
    !(is_no_value(value) || is_name || is_location || is_small_number || is_filled_in)
}
