//! Imports run one way: a module uses only those that `src/lib.rs` declares before it.

use std::fs;
use std::path::Path;

fn sources_of(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|entry| sources_of(&entry.path())).collect(),
        Err(_) if path.ends_with("tests.rs") => String::new(),
        Err(_) => {
            let text = fs::read_to_string(path.with_extension("rs")).unwrap_or_default();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap_or_default().lines();
            code.filter(|line| !line.trim_start().starts_with("//")).collect()
        }
    }
}

#[test]
fn no_module_imports_from_a_later_one() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = fs::read_to_string(source.join("lib.rs")).unwrap();
    let modules: Vec<&str> = root.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    assert!(modules.len() > 10);
    for (position, module) in modules.iter().enumerate() {
        let code = sources_of(&source.join(module));
        assert!(!code.is_empty(), "{module} has no source");
        for later in &modules[position + 1..] {
            assert!(!code.contains(&format!("crate::{later}::")), "{module} imports from {later}");
        }
    }
}
