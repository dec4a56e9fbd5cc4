//! Image references, as the kubelet parses them.

const LONGEST_NAME: usize = 255;
const LONGEST_TAG: usize = 128;
const DOCKER_HUB: &str = "docker.io";
/// Official images that hold a distribution and start its shell.
const DISTRIBUTIONS: [&str; 10] =
    ["busybox", "alpine", "ubuntu", "debian", "centos", "fedora", "rockylinux", "almalinux", "amazonlinux", "bash"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image<'a> {
    /// `docker.io` when none is written.
    pub registry: &'a str,
    pub path: &'a str,
    pub tag: Option<&'a str>,
    pub digest: Option<&'a str>,
}

impl<'a> Image<'a> {
    /// Splits any text. [`Self::fault`] says whether the parts are valid.
    pub fn split(text: &'a str) -> Self {
        let (rest, digest) = text.split_once('@').map_or((text, None), |(rest, digest)| (rest, Some(digest)));
        let is_host =
            |first: &str| first == "localhost" || first.contains(|c: char| c == '.' || c == ':' || c.is_uppercase());
        let (registry, rest) = rest.split_once('/').filter(|(first, _)| is_host(first)).unwrap_or((DOCKER_HUB, rest));
        let (path, tag) = rest.split_once(':').map_or((rest, None), |(path, tag)| (path, Some(tag)));
        Self { registry, path, tag, digest }
    }

    /// Why the kubelet refuses it.
    pub fn fault(&self) -> Option<&'static str> {
        let is_tag_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
        Some(match self.tag {
            _ if self.registry.ends_with(':') && self.path.starts_with('/') => {
                "an image has no scheme such as https://"
            }
            None if self.registry == DOCKER_HUB && self.digest.is_none() && is_digest_of("sha256", self.path) => {
                "a digest alone names no repository"
            }
            _ if !is_registry(self.registry) => "the registry is no host name with an optional port",
            _ if self.path.contains(|c: char| c.is_ascii_uppercase()) => "the repository must be in lower case",
            _ if !self.path.split('/').all(is_path_part) => {
                "each part of the repository is letters and digits, joined by `.`, `_` or `-`"
            }
            _ if self.path.len() > LONGEST_NAME => "the repository is longer than 255 characters",
            Some("") => "the tag is empty",
            Some(tag) if tag.len() > LONGEST_TAG => "the tag is longer than 128 characters",
            Some(tag) if tag.starts_with("sha256:") => "a digest follows `@`, not `:`",
            Some(tag) if tag.starts_with(['.', '-']) || !tag.bytes().all(is_tag_byte) => {
                "a tag is letters, digits, `_`, `.` and `-`, and starts with neither of the last two"
            }
            _ if !self.digest.is_none_or(is_digest) => "a digest is `sha256:` and 64 lower-case hex digits",
            _ => return None,
        })
    }

    /// The name of a Docker official image, such as `nginx`.
    pub fn official_name(&self) -> Option<&'a str> {
        let name = match self.registry {
            DOCKER_HUB | "mirror.gcr.io" => self.path.strip_prefix("library/").unwrap_or(self.path),
            "public.ecr.aws" => self.path.strip_prefix("docker/library/")?,
            _ => return None,
        };
        (!name.contains('/')).then_some(name)
    }

    /// It has no entry point, so `args` alone are the whole command.
    pub fn is_distribution(&self) -> bool {
        self.official_name().is_some_and(|name| DISTRIBUTIONS.contains(&name))
    }

    /// Its `args` are a whole command: it has no entry point, or one that only runs them.
    pub fn runs_arguments(&self) -> bool {
        let name = self.official_name().unwrap_or_default();
        (self.is_distribution() && name != "bash") || matches!(name, "python" | "golang" | "ruby" | "nginx" | "httpd")
    }

    /// Whether a build tool or a person is meant to replace part of `text`, as in `gcr.io/PROJECT_ID/web`.
    pub fn is_template(text: &str) -> bool {
        let hints = ["_", "IMAGE", "PROJECT", "REGISTRY", "REPO", "YOUR", "REPLACE", "CHANGE", "PLACEHOLDER", "TODO"];
        let is_variable = |part: &str| {
            !part.contains(char::is_lowercase)
                && part.contains(char::is_uppercase)
                && hints.iter().any(|hint| part.contains(hint))
        };
        text.contains(['$', '<', '%', '{', '['])
            || text.starts_with("ko://")
            || text.split(['/', ':', '.', '@']).any(is_variable)
    }
}

fn is_registry(text: &str) -> bool {
    let is_port = |port: &str| !port.is_empty() && port.bytes().all(|byte| byte.is_ascii_digit());
    let host = text.rsplit_once(':').filter(|(_, port)| is_port(port)).map_or(text, |(host, _)| host);
    // A host that is no DNS name still parses if it could be the first part of a repository.
    let is_label = |label: &str| {
        !label.is_empty()
            && label.trim_matches('-') == label
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    host.split('.').all(is_label) || (host.starts_with('[') && host.ends_with(']')) || is_path_part(text)
}

fn is_path_part(part: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_separator = |text: &str| matches!(text, "." | "_" | "__") || text.bytes().all(|byte| byte == b'-');
    part.starts_with(is_plain) && part.ends_with(is_plain) && part.split(is_plain).all(is_separator)
}

fn is_digest(text: &str) -> bool {
    text.split_once(':').is_some_and(|(algorithm, hex)| is_digest_of(algorithm, hex))
}

fn is_digest_of(algorithm: &str, hex: &str) -> bool {
    matches!((algorithm, hex.len()), ("sha256", 64) | ("sha384", 96) | ("sha512", 128))
        && hex.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_follow_the_registry_grammar() {
        let pinned = format!("a.io/web:1@sha256:{}", "0f".repeat(32));
        for text in ["nginx", "Reg.io:5000/a__b/c---d:V1_rc", "localhost/web", "[::1]:5000/web", &pinned] {
            assert_eq!(Image::split(text).fault(), None, "{text}");
        }
        for text in ["Nginx", "a.io//web", "a.io/web/", "web:1+2", "web::1", "a.io/a..b", "a.io:x/web", "web :1", ":1"]
        {
            assert!(Image::split(text).fault().is_some(), "{text}");
        }
    }
}
