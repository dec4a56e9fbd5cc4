use super::{AUTOSCALER, DEPLOYMENT, NONE, SETTINGS, greedy};
use crate::project::Project;

const COMMENT: &str = "# kubeseer: ignore[request-above-limit] on purpose";

fn findings(text: &str, arguments: &[&str]) -> Vec<String> {
    Project::with(&[("a.yaml", text)]).findings(arguments)
}

#[test]
fn a_comment_covers_its_line_its_block_or_its_document() {
    let faulty = greedy("a");
    let placed = [
        faulty.replace("1Gi}", &format!("1Gi}} {COMMENT}")),
        faulty.replace("          resources:", &format!("          {COMMENT}\n          resources:")),
        faulty.replace("- name: a", &format!("- name: a {COMMENT}")),
        format!("{COMMENT}\n{faulty}").replace('\n', "\r\n"),
    ];
    for text in placed {
        let project = Project::with(&[("a.yaml", &format!("{text}---\n{}", greedy("b")))]);
        let found = project.diagnostics(&[]);
        assert!(found.len() == 1 && found[0]["object"]["name"] == "b", "{text}");
        project.check(&[]).assert(1, "1 suppressed");
    }
}

#[test]
fn a_comment_elsewhere_is_unused_and_the_finding_stays() {
    let text = greedy("a").replace("replicas: 2", &format!("replicas: 2 {COMMENT}"));
    assert!(findings(&text, &[]).contains(&"error request-above-limit a.yaml:16".to_owned()));
    let mended = text.replace("1Gi", "1Mi");
    assert_eq!(findings(&mended, &[]), ["warning unused-suppression a.yaml:6"]);
    assert_eq!(findings(&mended.replace("limit]", "limit, unused-suppression]"), &[]), NONE);
}

#[test]
fn an_annotation_covers_its_object() {
    let annotated = |rules: &str| {
        let text = DEPLOYMENT.replacen(
            "  name: web\n",
            &format!("  name: web\n  annotations: {{kubeseer/ignore: '{rules}'}}\n"),
            1,
        );
        findings(&format!("{text}---\n{AUTOSCALER}"), &[])
    };
    assert_eq!(annotated("scaling/replicas-fight-hpa"), NONE);
    assert_eq!(annotated("replicas-fight-hpa, duplicate-key"), ["warning unused-suppression a.yaml:5"]);
}

#[test]
fn an_unknown_or_missing_rule_is_reported() {
    let check = |comment: &str| Project::with(&[("a.yaml", &format!("{comment}\n{SETTINGS}"))]).check(&[]);
    check("# kubeseer: ignore[replicas-fihgt-hpa]").assert(0, "did you mean `replicas-fight-hpa`?");
    check("# kubeseer: ignore").assert(0, "names no rule");
}

#[test]
fn what_could_not_have_been_found_is_not_called_unused() {
    assert_eq!(findings(&format!("# kubeseer: ignore[stale-config]\n{SETTINGS}"), &[]), NONE);
    assert_eq!(findings(&format!("{SETTINGS}  notes: |\n    {COMMENT}\n"), &[]), NONE);

    let commented = DEPLOYMENT.replace("replicas: 2", "replicas: 2 # kubeseer: ignore[replicas-fight-hpa]");
    let refused = format!("{}---\n{AUTOSCALER}", commented.replace("image:", "imgae:"));
    assert_eq!(findings(&refused, &[]), ["error unknown-field a.yaml:13"]);

    let project = Project::with(&[("a.yaml", &commented), (".kubeseer.yaml", "rules: {scaling: off}\n")]);
    assert_eq!(project.findings(&[]), NONE);
}

#[test]
fn a_base_keeps_a_suppression_that_one_overlay_needs() {
    let project = Project::repository(&[
        ("base/kustomization.yaml", "resources: [app.yaml]\n"),
        ("base/app.yaml", &DEPLOYMENT.replace("replicas: 2", "replicas: 2 # kubeseer: ignore[replicas-fight-hpa]")),
        ("dev/kustomization.yaml", "resources: [../base]\n"),
        ("prod/kustomization.yaml", "resources: [../base, hpa.yaml]\n"),
        ("prod/hpa.yaml", AUTOSCALER),
    ]);
    for path in [".", "dev", "base", "base/app.yaml"] {
        assert_eq!(project.findings(&[path]), NONE, "{path}");
    }
    project.write("prod/kustomization.yaml", "resources: [../base]\n");
    assert_eq!(project.findings(&[]), ["warning unused-suppression base/app.yaml:6"]);
}
