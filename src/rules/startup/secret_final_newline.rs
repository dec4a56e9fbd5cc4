use crate::index::Config;
use crate::rules::prelude::*;

check!(startup / "secret-final-newline", object: check);

fn check(object: &Object, unit: &Index, report: &mut Report) {
    if !object.is("", "Secret") {
        return;
    }
    let secret = Config::Written(object);
    // A key with a dot names a file, and a value of several lines or words is one: both end in a newline by custom.
    for key in secret.keys().into_iter().flatten().filter(|key| !key.contains('.')) {
        let Some((value, place)) = unit.config_value(&secret, key) else { continue };
        let word = value.trim_ascii_end();
        if value.ends_with(b"\n") && !word.is_empty() && word.iter().all(u8::is_ascii_graphic) {
            report
                .note(place, format!("the value of key {key} in {object} ends in a newline"))
                .span(place.key_span())
                .symptom("the newline becomes part of the password or token, so logins fail")
                .help("encode it with `printf %s VALUE | base64`; in `stringData`, write `|-` instead of `|`");
        }
    }
}
