//! Argo CD's own settings, where the project holds them.

use std::sync::LazyLock;

use memchr::memmem::Finder;

pub const NO_RESTRICTOR: &str = "LoadRestrictionsNone";
/// A folded value, or that of a JSON patch, stands a few lines below its key.
const LINES_OF_A_SETTING: usize = 5;

/// Whether a file sets Kustomize's build options so. They stand in a ConfigMap, a patch of one, an ArgoCD resource or
/// the values of a chart, also inline, so the lines are read and not the tree.
pub fn lifts_restrictor(text: &str) -> bool {
    static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(NO_RESTRICTOR));
    if FINDER.find(text.as_bytes()).is_none() {
        return false;
    }
    let mut lines_left = 0;
    for line in text.lines().filter(|line| !line.trim_start().starts_with('#')) {
        let code = line.split(" #").next().unwrap_or_default();
        if code.contains("buildOptions") || code.contains("BuildOptions") {
            lines_left = LINES_OF_A_SETTING;
        }
        if lines_left > 0 && code.contains(NO_RESTRICTOR) {
            return true;
        }
        lines_left = lines_left.saturating_sub(1);
    }
    false
}
