//! No output holds a Secret's value, wherever the finding points.

use crate::project::Project;

const VALUE: &str = "7351902468";

#[test]
fn no_report_diff_or_baseline_prints_a_value() {
    let head = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\n";
    let generator = "secretGenerator:\n  - name: db\n";
    let patched = "resources: [db.yaml]\npatches:\n  - target: {kind: Secret}\n";
    let stored = format!("{head}stringData: {{user: app}}\n");
    let projects: [&[(&str, &str)]; 13] = [
        &[("a.yaml", &format!("{head}stringData:\n  before: a@\n  pin: @\n  after: b@\n"))],
        &[("a.yaml", &format!("{head}data: {{before: YQ==, token: not base64 @!}}\n"))],
        &[("a.yaml", &format!("{head}stringData:\n  file: |\n    @: @\nimmutable: maybe\n"))],
        &[("a.yaml", &format!("{head}stringdata:\n  pin: \"@\"\n"))],
        &[("a.yaml", &format!("{head}stringData:\n  a: x@\n  b: \"open @\n  c: y@\n"))],
        &[("a.yaml", &format!("{head}stringData:\n  a: x@\n  b: *@\n"))],
        &[("a.yaml", &format!("{head}stringData:\n  a: x@\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: b}}\n"))],
        &[("a.json", r#"{"apiVersion":"v1","kind":"Secret","metadata":{"name":"db"},"stringData":{"pin":@}}"#)],
        &[(
            "a.yaml",
            &format!(
                "{head}  annotations:\n    kubectl.kubernetes.io/last-applied-configuration: |\n      \
                 {{\"data\":{{\"pin\":\"@\"}},\"kind\":\"Secret\"}}\n  lables: {{}}\n"
            ),
        )],
        &[("kustomization.yaml", &format!("{generator}    literals:\n      - pin=a@\n      - pin=b@\n      - c@\n"))],
        &[("kustomization.yaml", &format!("{generator}    envs: [db.env]\n")), ("db.env", "PIN=a@\nPIN=b@\nC=c@\n")],
        &[
            ("kustomization.yaml", &format!("{patched}    path: patch.yaml\n")),
            ("patch.yaml", "kind: any\nmetadata: {name: any}\ndata:\n  pin: no base64 @!\n"),
            ("db.yaml", &stored),
        ],
        &[
            (
                "kustomization.yaml",
                &format!("{patched}    patch: |\n      - op: replace\n        path: /data/absent\n        value: a@\n"),
            ),
            ("db.yaml", &stored),
        ],
    ];
    for files in projects {
        let project = Project::new();
        files.iter().for_each(|(name, text)| project.write(name, text.replace('@', VALUE)));
        project.check(&["--advice"]).assert(project.check(&[]).status, "<hidden>");
        let outputs = [&["--advice"][..], &["--advice", "--format", "json"], &["--diff", "--unsafe-fixes"]];
        let mut printed: String =
            outputs.map(|arguments| project.check(arguments)).map(|it| it.stdout + &it.stderr).concat();
        project.check(&["--advice", "--write-baseline", "baseline"]);
        printed += &project.read("baseline");
        assert!(!printed.contains(VALUE), "{printed}");
    }
}
