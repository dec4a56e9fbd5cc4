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

/// Relative to `base` when it lies below it, and with forward slashes on every platform.
pub fn display_name(path: &Path, base: &Path) -> String {
    let name = path.strip_prefix(base).unwrap_or(path).to_string_lossy();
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
