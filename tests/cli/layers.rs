//! Imports run one way: a module uses only those that `src/lib.rs` declares before it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

fn rust_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().flat_map(|entry| rust_files(&entry.path())).collect(),
        Err(_) if path.ends_with("tests.rs") || path.extension().is_none_or(|extension| extension != "rs") => {
            Vec::new()
        }
        Err(_) => vec![path.to_owned()],
    }
}

/// The items of the crate's root that some code names, in a `use` of any form, a path or a macro. `depth` is the
/// number of `super`s that lead from its module to the root.
fn root_items(code: &str, depth: usize) -> BTreeSet<String> {
    let code = code.split("#[cfg(test)]\nmod tests {").next().unwrap_or_default();
    let pattern = Regex::new(r#"//.*|'\\?.'|"(?s:\\.|[^"\\])*"|(\w+|::|[{},*;])"#).expect("a pattern");
    let tokens: Vec<&str> = pattern.captures_iter(code).filter_map(|found| Some(found.get(1)?.as_str())).collect();
    let mut items = BTreeSet::new();
    // For each open brace, whether it is that of an inline module.
    let mut braces: Vec<bool> = Vec::new();
    for (position, token) in tokens.iter().enumerate() {
        match *token {
            "{" => braces.push(position >= 2 && tokens[position - 2] == "mod"),
            "}" => drop(braces.pop()),
            _ => {}
        }
        if matches!(*token, "crate" | "super" | "self") && (position == 0 || tokens[position - 1] != "::") {
            follow(&tokens[position..], depth + braces.iter().filter(|is_module| **is_module).count(), &mut items);
        }
    }
    items
}

/// Reads the path or tree that `tokens` start with, from a module that is `depth` below the root.
fn follow(tokens: &[&str], depth: usize, items: &mut BTreeSet<String>) {
    match tokens {
        ["crate", "::", rest @ ..] => follow(rest, 0, items),
        ["self", "::", rest @ ..] => follow(rest, depth, items),
        ["super", "::", rest @ ..] => follow(rest, depth.saturating_sub(1), items),
        // Under another name, the root gives access to every module.
        ["crate", "as", ..] => drop(items.insert("*".to_owned())),
        ["super", "as", ..] if depth == 1 => drop(items.insert("*".to_owned())),
        ["crate" | "super" | "self", ..] | [] => {}
        ["{", rest @ ..] => {
            follow(rest, depth, items);
            let mut open = 1;
            for (position, token) in rest.iter().enumerate() {
                match *token {
                    "{" => open += 1,
                    "}" if open == 1 => break,
                    "}" => open -= 1,
                    "," if open == 1 => follow(&rest[position + 1..], depth, items),
                    _ => {}
                }
            }
        }
        [name, ..] => items.extend((depth == 0 && *name != "}").then(|| (*name).to_owned())),
    }
}

#[test]
fn every_form_of_import_is_seen() {
    let forms = [
        "use crate::late;",
        "use crate::late::Thing as Other;",
        "pub(crate) use crate::{\n    late::{self, Thing},\n};",
        "use super::super::late::*;",
        "mod inner { use super::super::{sibling, super::late}; }",
        "use super::{sibling, super::late};",
        "fn f() { $crate::late::run(\"crate::quoted\") } // crate::commented",
    ];
    for form in forms {
        assert_eq!(Vec::from_iter(root_items(form, 2)), ["late"], "{form}");
    }
    assert_eq!(Vec::from_iter(root_items("use crate::{a::{b, c}, d};\nuse crate as all;", 2)), ["*", "a", "d"]);
}

#[test]
fn no_module_imports_from_a_later_one() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = fs::read_to_string(source.join("lib.rs")).unwrap();
    let modules: Vec<&str> = root.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    assert!(modules.len() > 10);
    for (position, module) in modules.iter().enumerate() {
        let files = rust_files(&source.join(module));
        assert!(!files.is_empty(), "{module} has no source");
        for file in files {
            let depth =
                file.strip_prefix(&source).unwrap().components().count() - usize::from(file.ends_with("mod.rs"));
            // What the root re-exports is no module, so it is refused too.
            for item in root_items(&fs::read_to_string(&file).unwrap(), depth) {
                assert!(modules[..=position].contains(&item.as_str()), "{} imports crate::{item}", file.display());
            }
        }
    }
}
