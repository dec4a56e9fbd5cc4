//! Where the user's cache is. No configuration can move it, since that is a file of the project.

use std::env;
use std::path::PathBuf;

pub fn users_cache() -> Option<PathBuf> {
    let set = |name: &str| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let of_system = || match env::consts::OS {
        "windows" => set("LOCALAPPDATA"),
        "macos" => Some(set("HOME")?.join("Library/Caches")),
        _ => Some(set("HOME")?.join(".cache")),
    };
    let of_all_programs = || set("XDG_CACHE_HOME").filter(|folder| folder.is_absolute()).or_else(of_system);
    set("KUBESEER_CACHE_DIR").or_else(|| Some(of_all_programs()?.join("kubeseer")))
}
