//! The passwords and tokens that the address of a repository or a file may hold.

use std::ops::Range;

const SCHEMES: [&str; 5] = ["https", "http", "oci", "ssh", "git"];
const SECRET_PARAMETERS: [&str; 7] = ["token", "key", "sig", "pass", "secret", "auth", "credential"];

pub fn without_logins(text: &str) -> String {
    let mut shown = text.to_owned();
    logins_in(text).into_iter().rev().for_each(|login| shown.replace_range(login, "<hidden>"));
    shown
}

/// Sorted and disjoint.
pub fn logins_in(text: &str) -> Vec<Range<usize>> {
    let (mut logins, mut searched) = (Vec::new(), 0);
    for mark in memchr::memmem::find_iter(text.as_bytes(), "://") {
        if mark < searched || !SCHEMES.iter().any(|scheme| text[..mark].ends_with(scheme)) {
            continue;
        }
        let start = mark + "://".len();
        let rest = text[start..].split(|c: char| c.is_whitespace() || "\"'`".contains(c)).next().unwrap_or_default();
        searched = start + rest.len();
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        logins.extend(login_of(place).map(|login| start..start + login.len()));
        let mut next = start + place.len();
        for pair in query.split('&') {
            next += 1 + pair.len();
            let Some((name, value)) = pair.split_once('=') else { continue };
            if !value.is_empty() && SECRET_PARAMETERS.iter().any(|word| name.to_ascii_lowercase().contains(word)) {
                logins.push(next - value.len()..next);
            }
        }
    }
    logins
}

fn login_of(place: &str) -> Option<&str> {
    let authority = place.split('/').next()?;
    // A password may hold a slash, and then what follows the colon is no port.
    let is_cut_short = !authority.contains(['@', '['])
        && authority.rsplit_once(':').is_some_and(|(_, port)| !port.bytes().all(|byte| byte.is_ascii_digit()));
    let (login, _) = if is_cut_short { place } else { authority }.rsplit_once('@')?;
    let is_variable = |password: &str| ["$(", "${", "{{"].iter().any(|mark| password.starts_with(mark));
    (login != "git" && !login.rsplit(':').next().is_some_and(is_variable)).then_some(login)
}

#[cfg(test)]
mod tests {
    use super::without_logins;

    #[test]
    fn logins_are_hidden_wherever_an_address_holds_them() {
        for (written, shown) in [
            ("at https://me:s3cret@a.test/x now", "at https://<hidden>@a.test/x now"),
            ("'git::https://me:s3/cret@a.test/x':", "'git::https://<hidden>@a.test/x':"),
            (
                "https://a.test/x?ref=v1&private_token=s3cret\nnext",
                "https://a.test/x?ref=v1&private_token=<hidden>\nnext",
            ),
        ] {
            assert_eq!(without_logins(written), shown);
        }
        for plain in ["ssh://git@a.test:22/x", "oci://a.test:5000/x@sha256:00", "http://me:$(PASSWORD)@a.test"] {
            assert_eq!(without_logins(plain), plain);
        }
    }
}
