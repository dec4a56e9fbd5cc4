//! Path arithmetic that does not touch the disk.

use std::path::{Component, Path, PathBuf};

/// Removes `.` and `..` without following links.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        match (component, normal.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(normal.pop()),
            _ => normal.push(component),
        }
    }
    normal
}

/// [`Path::starts_with`] for normalized paths, without taking them apart.
pub fn is_within(path: &Path, folder: &Path) -> bool {
    let is_separator = |byte: &u8| std::path::is_separator(char::from(*byte));
    let folder = folder.as_os_str().as_encoded_bytes();
    let rest = path.as_os_str().as_encoded_bytes().strip_prefix(folder);
    rest.is_some_and(|rest| rest.first().is_none_or(is_separator) || folder.last().is_some_and(is_separator))
}

/// Whether a link may lead a write there. Both are real paths.
pub fn is_project_file(path: &Path, root: &Path) -> bool {
    path.strip_prefix(root).is_ok_and(|rest| !rest.iter().any(|part| part.eq_ignore_ascii_case(".git")))
}

/// Relative to `base` when it lies below it, and with forward slashes on every platform.
pub fn display_name(path: &Path, base: &Path) -> String {
    // Taking paths apart is slow, and nearly every one is its base, a slash and a plain name.
    let rest = path.to_str().zip(base.to_str()).and_then(|(path, base)| path.strip_prefix(base)?.strip_prefix('/'));
    let name = match rest.filter(|rest| !rest.starts_with(['/', '.']) && !rest.ends_with(['/', '.'])) {
        Some(rest) => rest.into(),
        None => path.strip_prefix(base).unwrap_or(path).to_string_lossy(),
    };
    match &*name {
        "" => ".".into(),
        _ if cfg!(windows) => name.replace('\\', "/"),
        _ => name.into_owned(),
    }
}

/// Like [`display_name`], with `..` to reach what does not lie below `base`.
pub fn relative_name(path: &Path, base: &Path) -> String {
    let shared = base.ancestors().enumerate().find(|(_, folder)| path.starts_with(folder));
    let (steps_up, folder) = shared.unwrap_or((0, base));
    "../".repeat(steps_up) + &display_name(path, folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dots_are_resolved() {
        assert_eq!(normalize(Path::new("/a/./b/../../../c")), Path::new("/c"));
        assert_eq!(normalize(Path::new("../a/../../b")), Path::new("../../b"));
    }

    #[test]
    fn names_are_relative_only_below_the_base() {
        let name = |path: &str| display_name(Path::new(path), Path::new("/repo"));
        assert_eq!([name("/repo/a/b.yaml"), name("/repo"), name("/other/c")], ["a/b.yaml", ".", "/other/c"]);
    }
}
