//! The shapes of the growth benchmark, just large enough that tables and shared answers take the place of scans.

#[path = "../../benches/growth/shapes/mod.rs"]
mod shapes;

use std::collections::BTreeMap;

use crate::project::{Project, text};

const SIZE: usize = 24;

#[test]
fn each_shape_has_its_findings() {
    let mut report = String::new();
    for shape in shapes::all() {
        let (files, project) = (shapes::Project::new(shape, SIZE), Project::new());
        files.write(project.path()).unwrap();
        let mut by_rule: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for finding in project.diagnostics(&files.options()) {
            let (severity, rule) = (text(&finding, "severity"), text(&finding, "rule"));
            // No shape is about its Namespace.
            if rule != "missing-namespace" {
                let words = format!("{}; {}", text(&finding, "message"), text(&finding, "help"));
                by_rule.entry(format!("{severity} {rule}")).or_default().push(words);
            }
        }
        report += &format!("{}\n", shape.0);
        for (rule, findings) in by_rule {
            report += &format!("  {} {rule}, the last: {}\n", findings.len(), findings[findings.len() - 1]);
        }
    }
    insta::assert_snapshot!(report);
}
