//! What an entry that is no path asks for.

use crate::render::Remote;

/// They serve a page where Kustomize would look for a file.
const FORGES: [&str; 4] = ["github.com", "gitlab.com", "bitbucket.org", "codeberg.org"];

/// A URL, or a repository in one of git's short forms.
pub fn is_remote(written: &str) -> bool {
    let is_user = |user: &str| !user.is_empty() && user.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    let prefixes = ["https://", "http://", "ssh://", "file://", "git::", "github.com/", "github.com:"];
    prefixes.into_iter().any(|prefix| after(written, prefix).is_some())
        || written.split_once('@').is_some_and(|(user, rest)| is_user(user) && rest.contains([':', '/']))
}

fn after<'t>(text: &'t str, prefix: &str) -> Option<&'t str> {
    text.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}

pub fn is_web_address(written: &str) -> bool {
    written.starts_with("https://") || written.starts_with("http://")
}

/// Kustomize first downloads a resource's address, and clones it if that gives no objects. Most addresses tell which.
#[derive(Debug, PartialEq, Eq)]
pub struct Address {
    pub file: Option<Remote>,
    /// With the folder in it.
    pub repository: Option<(Remote, String)>,
}

impl Address {
    pub fn of_resource(written: &str) -> Self {
        let (place, query) = written.split_once('?').unwrap_or((written, ""));
        let (host, path) = place.split_once("://").and_then(|(_, rest)| rest.split_once('/')).unwrap_or_default();
        let is_file = [".yaml", ".yml", ".json"].iter().any(|ending| path.ends_with(ending))
            || host.ends_with(".githubusercontent.com")
            || ["/releases/download/", "/releases/latest/download/", "/raw/"].iter().any(|part| path.contains(part))
            || path.ends_with("/raw");
        let is_repository = FORGES.contains(&host)
            || ["//", ".git/", "_git/"].iter().any(|mark| path.contains(mark))
            || path.ends_with(".git")
            || parameter(query, "ref").is_some();
        let is_web = is_web_address(written);
        let repository = in_repository(written).filter(|_| !(is_web && is_file));
        let may_be_file = is_web && (is_file || !is_repository || repository.is_none());
        Self { file: may_be_file.then(|| Remote::File { url: written.to_owned() }), repository }
    }

    pub fn of_component(written: &str) -> Self {
        Self { file: None, repository: in_repository(written) }
    }

    pub fn of_file(written: &str) -> Self {
        Self { file: Some(Remote::File { url: written.to_owned() }), repository: None }
    }
}

fn in_repository(written: &str) -> Option<(Remote, String)> {
    let (place, query) = written.split_once('?').unwrap_or((written, ""));
    let (server, path) = split_server(after(place, "git::").unwrap_or(place))?;
    let end_of_segment = |from: usize| path[from..].find('/').map_or(path.len(), |length| from + length);
    let end = if let Some(mark) = path.find("_git/") {
        end_of_segment(mark + "_git/".len())
    } else if let Some(mark) = path.find("//") {
        mark
    } else if let Some(mark) = path.find(".git") {
        mark + ".git".len()
    } else {
        end_of_segment(path.find('/')? + 1)
    };
    let (repository, folder) = path.split_at(end);
    let revision = parameter(query, "ref").or_else(|| parameter(query, "version")).unwrap_or_default();
    Some((Remote::Git { url: server + repository, revision }, folder.trim_start_matches('/').to_owned()))
}

/// All that goes before the repository's path, as git wants it, and the rest.
fn split_server(place: &str) -> Option<(String, &str)> {
    let (scheme, rest) = place.split_once("://").unwrap_or(("", place));
    let (user, host_and_path) =
        rest.split_once('@').filter(|(user, _)| !user.contains(['/', ':'])).unwrap_or(("", rest));
    if let Some(path) = after(host_and_path, "github.com/").or_else(|| after(host_and_path, "github.com:")) {
        let server = match (scheme, user) {
            ("ssh", "") => "github.com:".to_owned(),
            (_, "") => "https://github.com/".to_owned(),
            ("" | "ssh", user) => format!("{user}@github.com:"),
            (scheme, user) => format!("{scheme}://{user}@github.com/"),
        };
        return Some((server, path));
    }
    let separators: &[char] = if scheme.is_empty() { &['/', ':'] } else { &['/'] };
    let (server, path) = place.split_at(place.len() - rest.len() + rest.find(separators)? + 1);
    Some((server.to_owned(), path))
}

fn parameter(query: &str, name: &str) -> Option<String> {
    let value = query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))?;
    let mut parts = value.split('%');
    let mut decoded = parts.next()?.as_bytes().to_vec();
    for part in parts {
        let (digits, rest) = part.split_at_checked(2)?;
        decoded.push(u8::from_str_radix(digits, 16).ok()?);
        decoded.extend(rest.bytes());
    }
    String::from_utf8(decoded).ok().filter(|value| !value.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repositories_are_told_from_paths() {
        for remote in ["https://example.com/a.yaml", "git@example.com:org/repo", "GitHub.com/org/repo//app?ref=v1"] {
            assert!(is_remote(remote), "{remote}");
        }
        for local in ["../base", "example.com/app", "app@2.yaml", "apps/user@host/a.yaml"] {
            assert!(!is_remote(local), "{local}");
        }
    }

    #[test]
    fn an_address_is_split_into_repository_revision_and_folder() {
        for (written, url, revision, folder) in [
            ("github.com/org/repo/a/b?ref=v1", "https://github.com/org/repo", "v1", "a/b"),
            ("https://github.com/org/repo?timeout=9&version=a%2Fb", "https://github.com/org/repo", "a/b", ""),
            ("git@github.com/org/repo.git/a", "git@github.com:org/repo.git", "", "a"),
            ("git::https://a.test/group/sub/repo//a", "https://a.test/group/sub/repo", "", "a"),
            ("ssh://git@a.test:22/org/repo.git//a?ref=main", "ssh://git@a.test:22/org/repo.git", "main", "a"),
            ("https://a.test/org/team/_git/repo/a", "https://a.test/org/team/_git/repo", "", "a"),
            ("git@a.test:org/repo/a", "git@a.test:org/repo", "", "a"),
        ] {
            let repository = Some((Remote::Git { url: url.into(), revision: revision.into() }, folder.into()));
            assert_eq!(Address::of_resource(written), Address { file: None, repository }, "{written}");
        }
        for file in ["https://github.com/org/repo/releases/download/v1/all", "https://a.test/b/c.yaml?ref=v1"] {
            assert_eq!(Address::of_resource(file), Address::of_file(file));
        }
        let either = Address::of_resource("https://a.test/org/repo/a");
        assert!(either.file.is_some() && either.repository.is_some());
    }
}
