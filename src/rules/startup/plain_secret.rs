use crate::fleet::UnitKind;
use crate::index::Config;
use crate::model::has_placeholder;
use crate::rules::prelude::*;

check!(startup / "plain-secret", object: check);

fn check(object: &Object, unit: &Index, report: &mut Report) {
    // What arrives through a pipe may have been decrypted on the way.
    if !object.is("", "Secret") || unit.unit_of(object).kind == UnitKind::Stdin {
        return;
    }
    let secret = Config::Written(object);
    let is_readable = |value: &[u8]| {
        let text = String::from_utf8_lossy(value);
        !text.is_empty()
            && !has_placeholder(&text)
            && !["ENC[", "<", "ref+", "vault:"].iter().any(|it| text.starts_with(it))
    };
    if secret
        .keys()
        .into_iter()
        .flatten()
        .any(|key| unit.config_value(&secret, key).is_some_and(|(value, _)| is_readable(&value)))
    {
        // The name stands for the values, so that no excerpt points at one.
        report
            .note(object, format!("{object} holds its values unencrypted"))
            .symptom("whoever can read the repository, or its history, can read them")
            .help("encrypt it with sops or Sealed Secrets, or fetch it with External Secrets");
    }
}
