//! Paths inside a container, which are those of Linux whatever system runs the check.

use std::borrow::Cow;

/// Absolute, with no `.`, `..` or spare slash. The root is the empty text. A relative path starts at the root.
pub fn clean(path: &str) -> Cow<'_, str> {
    let trimmed = path.trim_end_matches('/');
    if trimmed.starts_with('/') && !trimmed.contains("//") && !trimmed.contains("/.") {
        return trimmed.into();
    }
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.iter().flat_map(|part| ["/", part]).collect::<String>().into()
}

/// The part of `path` below `folder`.
pub fn below<'p>(path: &'p str, folder: &str) -> Option<&'p str> {
    path.strip_prefix(folder)?.strip_prefix('/')
}

/// The folders around `path`, from the nearest one out.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(end, _)| &path[..end])
}

/// The other name of a path in `/run`, to which `/var/run` is a link in nearly every image.
pub fn alias(path: &str) -> Option<String> {
    let is_in_run = |path: &&str| *path == "/run" || path.starts_with("/run/");
    match path.strip_prefix("/var").filter(is_in_run) {
        Some(short) => Some(short.into()),
        None => is_in_run(&path).then(|| format!("/var{path}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_path_is_one() {
        let cleaned = ["/a/b/", "a//b", "/a/./c/../b", "/", ".", "/../a/.b"].map(clean);
        assert_eq!(cleaned, ["/a/b", "/a/b", "/a/b", "", "", "/a/.b"]);
        assert_eq!(Vec::from_iter(ancestors("/a/b/c")), ["/a/b", "/a", ""]);
    }
}
