//! The forms of names and other small values that many API areas share.

use super::address;
use super::form::Form::{self, Check, Map, OneOf, Range, Text};
use super::read::Read;
use super::review::{Review, quoted};
use crate::diagnostic::Fix;
use crate::model::Place;
use crate::schema::quantity::Amount;
pub use crate::schema::{is_dns_label, is_subdomain};
use crate::yaml::Node;
pub use crate::yaml::is_digits;

pub struct Format {
    /// With its article, as in "a valid DNS label".
    pub noun: &'static str,
    pub advice: &'static str,
    pub longest: usize,
    pub is_name: bool,
    /// IP addresses or ranges, with commas between them.
    pub holds_addresses: bool,
    matches: fn(&str) -> bool,
}

impl Format {
    pub const fn name(noun: &'static str, longest: usize, advice: &'static str, matches: fn(&str) -> bool) -> Self {
        Self { noun, advice, longest, is_name: true, holds_addresses: false, matches }
    }

    pub const fn value(noun: &'static str, advice: &'static str, matches: fn(&str) -> bool) -> Self {
        Self { noun, advice, longest: usize::MAX, is_name: false, holds_addresses: false, matches }
    }

    pub const fn addresses(noun: &'static str, advice: &'static str, matches: fn(&str) -> bool) -> Self {
        Self { holds_addresses: true, ..Self::value(noun, advice, matches) }
    }

    pub const fn at_most(self, longest: usize) -> Self {
        Self { longest, ..self }
    }

    pub fn accepts(&self, text: &str) -> bool {
        text.len() <= self.longest && (self.matches)(text)
    }
}

pub const DNS_LABEL_FORMAT: Format = Format::name(
    "a valid DNS label",
    63,
    "use lower-case letters, digits and '-', with a letter or digit at each end",
    is_dns_label,
);
pub const SUBDOMAIN_FORMAT: Format = Format::name(
    "a valid DNS name",
    253,
    "use lower-case letters, digits, '-' and '.', with a letter or digit at each end and beside each dot",
    is_subdomain,
);
pub const PATH_SEGMENT_FORMAT: Format =
    Format::name("usable in a URL path", usize::MAX, "leave out '/' and '%', and use more than '.' or '..'", |text| {
        !matches!(text, "." | "..") && !text.contains(['/', '%'])
    });
const QUALIFIED_ADVICE: &str = "use at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end; \
                                a lower-case domain and '/' may come first";
pub const QUALIFIED_FORMAT: Format = Format::name("a valid key", usize::MAX, QUALIFIED_ADVICE, is_qualified);
/// Like [`QUALIFIED_FORMAT`], with a domain in any case.
pub const LAX_QUALIFIED_FORMAT: Format = Format::name("a valid key", usize::MAX, QUALIFIED_ADVICE, |text| {
    is_qualified(text) || is_qualified(&text.to_lowercase())
});
pub const CONFIG_KEY_FORMAT: Format = Format::name(
    "a valid ConfigMap or Secret key",
    253,
    "use letters, digits, '-', '_' and '.', and do not start with '..'",
    |text| !matches!(text, "" | ".") && !text.starts_with("..") && text.bytes().all(is_label_byte),
);
const OLD_SERVICE_NAME: Format = Format::name(
    "a valid Service name",
    63,
    "use lower-case letters, digits and '-'; start with a letter, and end with a letter or digit",
    |text| is_dns_label(text) && text.starts_with(|first: char| first.is_ascii_lowercase()),
);

pub const NOT_EMPTY: Form = Text(&Format::value("a value", "fill it in or remove it", |text| !text.is_empty()));
pub const DNS_LABEL: Form = Text(&DNS_LABEL_FORMAT);
pub const SUBDOMAIN: Form = Text(&SUBDOMAIN_FORMAT);
pub const PATH_SEGMENT: Form = Text(&PATH_SEGMENT_FORMAT);
pub const QUALIFIED_NAME: Form = Text(&QUALIFIED_FORMAT);
pub const CONFIG_KEY: Form = Text(&CONFIG_KEY_FORMAT);
pub const LABEL_VALUE: Form = Text(
    &Format::value(
        "a valid label value",
        "use letters, digits, '-', '_' and '.', with a letter or digit at each end; an annotation can hold any text",
        |text| text.is_empty() || is_label_word(text),
    )
    .at_most(63),
);
pub const LABELS: Form = Map(&QUALIFIED_FORMAT, &LABEL_VALUE);
pub const PORT_NAME: Form = Text(&Format::name(
    "a valid port name",
    15,
    "use lower-case letters, digits and single '-' between them, with at least one letter",
    |text| is_dns_label(text) && !text.contains("--") && text.bytes().any(|byte| byte.is_ascii_lowercase()),
));
pub const DOMAIN_AND_PATH: Format =
    Format::name("a domain followed by a path", usize::MAX, "write it like example.com/controller", |text| {
        let is_path_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"/-._~%!$&'()*+,;=:".contains(&byte);
        text.split_once('/').is_some_and(|(domain, path)| {
            SUBDOMAIN_FORMAT.accepts(domain) && !path.is_empty() && path.bytes().all(is_path_byte)
        })
    });

pub const IP: Form =
    Text(&Format::addresses("an IP address", "write one address, such as 192.0.2.7 or 2001:db8::7", |text| {
        address::parse_ip(text).is_some()
    }));
pub const ROUTABLE_IP: Form = Text(&Format::addresses(
    "an IP address that other hosts can reach",
    "write one address, such as 192.0.2.7; loopback, link-local and all-zero addresses are refused",
    |text| address::parse_ip(text).is_some_and(address::is_routable),
));
pub const CIDR_FORMAT: Format =
    Format::addresses("an address range", "write an address and a prefix length, such as 192.0.2.0/24", |text| {
        address::Cidr::parse(text).is_some()
    });

pub const PATH_WITHOUT_PARENT: Form =
    Text(&Format::value("a path without '..'", "write the path without '..'", |text| !has_parent_step(text)));
pub const RELATIVE_PATH: Form =
    Text(&Format::value("a relative path without '..'", "leave out the leading '/' and every '..'", is_descending));
pub const ABSOLUTE_PATH: Form =
    Text(&Format::value("an absolute path", "start it with '/'", |text| text.starts_with('/')));

pub const NON_NEGATIVE: Form = Range(0, i64::MAX);
pub const POSITIVE: Form = Range(1, i64::MAX);
pub const PORT_NUMBER: Form = Range(1, 65535);
pub const PROTOCOL: Form = OneOf(&["TCP", "UDP", "SCTP"]);
pub const PORT_NUMBER_OR_NAME: Form = Check(port_number_or_name);
pub const COUNT_OR_PERCENT: Form = Check(|review, place| count_or_percent(review, place, i64::MAX));
pub const COUNT_OR_SHARE: Form = Check(|review, place| count_or_percent(review, place, 100));
pub const NON_NEGATIVE_QUANTITY: Form = Check(|review, place| {
    if place.quantity().is_some_and(|amount| amount < Amount::ZERO) {
        review.invalid(place, format_args!("is {}, but cannot be negative", place.string())).help("remove the sign");
    }
});
pub const POSITIVE_QUANTITY: Form = Check(|review, place| {
    if place.quantity().is_some_and(|amount| amount <= Amount::ZERO) {
        review
            .invalid(place, format_args!("is {}, but must be above zero", place.string()))
            .help("raise it above zero");
    }
});

/// A Service's name may start with a digit from 1.36 on.
pub fn service_name_format(review: &Review) -> &'static Format {
    if review.since(36) { &DNS_LABEL_FORMAT } else { &OLD_SERVICE_NAME }
}

fn port_number_or_name(review: &mut Review, port: Place) {
    if port.integer().is_some() {
        review.check(port, &PORT_NUMBER);
    } else if !refuse_quoted_number(review, port, "a port name") {
        review.check(port, &PORT_NAME);
    }
}

fn count_or_percent(review: &mut Review, place: Place, most_percent: i64) {
    let text = place.string();
    if place.integer().is_some() {
        return review.check(place, &NON_NEGATIVE);
    }
    match percent(text) {
        Some(percent) if percent > most_percent => {
            review.invalid(place, format_args!("is {text}, but cannot be above 100%")).help("use 100% or less");
        }
        None if !refuse_quoted_number(review, place, "a percentage") => {
            review
                .invalid(place, format_args!("is {}, which is neither a whole number nor a percentage", quoted(text)))
                .help("write it like 2 or 25%");
        }
        _ => {}
    }
}

/// Where a field takes a number or a text, quotes decide which one it is.
fn refuse_quoted_number(review: &mut Review, place: Place, read_as: &str) -> bool {
    let is_quoted_number = place.node().and_then(Node::as_str).is_some_and(is_digits);
    if is_quoted_number {
        review
            .invalid(
                place,
                format_args!("is {}, which the quotes make {read_as}, and an invalid one", quoted(place.string())),
            )
            .help("remove the quotes");
    }
    is_quoted_number
}

pub fn percent(text: &str) -> Option<i64> {
    text.strip_suffix('%').filter(|digits| is_digits(digits)).map(|digits| digits.parse().unwrap_or(i64::MAX))
}

pub const FILE_MODE: Form = Check(|review, place| {
    let Some(mode) = place.integer().filter(|mode| !(0..=0o777).contains(mode)) else { return };
    let text = place.string();
    let refusal = review.invalid(place, format_args!("is {text}, but a file mode lies between 0 and 0777 (511)"));
    match i64::from_str_radix(text, 8) {
        Ok(meant @ 0..=0o777) if meant != mode => refusal
            .help(format_args!("without a leading zero the number is decimal: write 0{text} in YAML, {meant} in JSON"))
            .with(|finding| {
                let is_json = is_written_as_json(place);
                finding.fix(Fix::replace(
                    place.value_span(),
                    text,
                    if is_json { meant.to_string() } else { format!("0{text}") },
                ))
            }),
        _ => refusal.help("use only the nine permission bits, as in 0644"),
    };
});

/// JSON has no octal numbers, and quotes every key.
fn is_written_as_json(place: Place) -> bool {
    place.object.node.entries().iter().all(|entry| matches!(entry.key, Node::Scalar { plain: false, .. }))
}

/// Not empty, with `edge` bytes at both ends and `inner` bytes throughout.
pub fn is_word(text: &str, edge: impl Fn(u8) -> bool, inner: impl Fn(u8) -> bool) -> bool {
    let bytes = text.as_bytes();
    bytes.first().zip(bytes.last()).is_some_and(|(&first, &last)| edge(first) && edge(last))
        && bytes.iter().all(|&byte| inner(byte))
}

pub fn is_lower_alphanumeric(byte: u8) -> bool {
    byte.is_ascii_lowercase() || byte.is_ascii_digit()
}

pub fn is_label_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.')
}

fn is_label_word(text: &str) -> bool {
    text.len() <= 63 && is_word(text, |byte| byte.is_ascii_alphanumeric(), is_label_byte)
}

pub fn is_qualified(text: &str) -> bool {
    match text.bytes().rposition(|byte| byte == b'/') {
        Some(slash) => SUBDOMAIN_FORMAT.accepts(&text[..slash]) && is_label_word(&text[slash + 1..]),
        None => is_label_word(text),
    }
}

fn has_parent_step(path: &str) -> bool {
    path.split('/').any(|step| step == "..")
}

pub fn is_descending(path: &str) -> bool {
    !path.starts_with('/') && !has_parent_step(path)
}
