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
        let outputs = [
            &["--advice"][..],
            &["--advice", "--format", "json"],
            &["--advice", "--format", "html"],
            &["--diff", "--unsafe-fixes"],
        ];
        let mut printed: String =
            outputs.map(|arguments| project.check(arguments)).map(|it| it.stdout + &it.stderr).concat();
        project.check(&["--advice", "--write-baseline", "baseline"]);
        printed += &project.read("baseline");
        assert!(!printed.contains(VALUE), "{printed}");
    }
}

const PASSWORD: &str = "Zq7hunterXy9";
const SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\n";
const GENERATOR: &str = "resources: [web.yaml]\nsecretGenerator:\n- name: db\n";

/// Reads a key that the Secret lacks, so that a finding lists those that it has.
fn reader() -> String {
    super::configured().replace("configMapKeyRef: {name: settings", "secretKeyRef: {name: db")
}

/// `~` stands for the password. Returns what shows it, from the commit that adds the files to the one that drops them.
fn leaks(files: &[(&str, &str)]) -> Vec<String> {
    let project = Project::branched(&[("web.yaml", &reader())]);
    files.iter().for_each(|(name, text)| project.write(name, text.replace('~', PASSWORD)));
    let commands = [
        "check --advice",
        "check --advice --format=json --since=main",
        "check --advice --format=html --since=main",
        "check --diff --unsafe-fixes",
        "trace",
        "files",
        "check --advice --write-baseline=baseline",
    ];
    let print = |command: &str| {
        let run = project.run(&command.split(' ').collect::<Vec<_>>());
        format!("{command}: {}{}", run.stdout, run.stderr)
    };
    let mut printed = commands.map(print).to_vec();
    printed.extend(std::fs::read_to_string(project.path().join("baseline")));
    project.commit();
    files.iter().for_each(|(name, text)| project.write(name, text.replace('~', "other")));
    printed.push(print("check --advice --since=HEAD"));
    printed.push(print("check --advice --format=json --since=HEAD"));
    printed.push(print("check --advice --format=html --since=HEAD"));
    printed.retain(|output| output.to_lowercase().contains("hunter"));
    printed.into_iter().map(|output| format!("{files:?}\n{output}")).collect()
}

#[track_caller]
fn assert_none(leaks: impl IntoIterator<Item = Vec<String>>) {
    let leaks: Vec<String> = leaks.into_iter().flatten().collect();
    assert!(leaks.is_empty(), "{}", leaks.join("\n\n"));
}

#[test]
fn a_slip_in_a_secret_shows_no_value() {
    let rests = [
        "  data:\n    p: ~\n",
        "  p: ~\n",
        "    p ~\n",
        "  annotations:\n    data:\n      p: ~\n",
        "  labels:\n    p: ~!\n",
        "type: Opaque\n  p ~\nimmutable: 3\n",
        "type:\n  p: ~\n",
        "---\ndata:\n  p: ~\n",
        "data:\n---\np: ~\n",
        "data:\n  a: 1\n  p: !~\n",
        "data:\n  a: 1\n  p: &~\n",
        "data:\n  p: *~\n",
        "data:\n  p=~\n",
        "data:\n  p=~: x\n",
        "data:\n  ~:\n  a: 1\n",
        "data: {p: a,~, b: 1}\n",
        "data:\n  p: 1\t#~\n",
        "stringData:\n  p: |\n  ~\n",
        "stringData:\n  p: \"\\q~\"\n",
        "stringData:\n  p: {{ ~ }}\n",
        "stringData:\n  p: !!int ~\n",
        "stringData:\n<<<<<<< a\n  p: ~\n=======\n  p: ~2\n>>>>>>> b\n",
        "immutable: true\nstringData:\n  p: ~\n",
        "type: kubernetes.io/dockerconfigjson\nstringData:\n  .dockerconfigjson: '{\"a\": ~}'\n",
    ];
    assert_none(rests.map(|rest| leaks(&[("a.yaml", &format!("{SECRET}{rest}"))])));
}

#[test]
fn a_secret_that_is_misnamed_or_commented_out_shows_no_value() {
    let faulty = "apiVersion: v2\nkind: Service\nmetadata: {name: a}\n";
    let texts = [
        "apiVersion: v1\ndata:\n  p: ~\nkind: Secrets\nmetadata: {name: db}\n".to_owned(),
        "apiVersion: v1\ndata:\n  p: ~\nkind: Opaque\nmetadata: {name: db}\n".to_owned(),
        "data:\n  p: ~\napiVersion: v1\n# kind: Secret\nmetadata: {name: db}\n".to_owned(),
        "apiVersion: v1\ndata:\n  p: ~\nkind Secert\nmetadata: {name: db}\n".to_owned(),
        "kind: List\nitems:\n- data:\n    p: ~\n  apiVersion: v1\n  knd: Secret\n  metadata: {name: a}\n".to_owned(),
        "- name: db\n  literals:\n  - p=~\nconfigMapGenerator: []\n".to_owned(),
        format!("# kind: Secret\n# data:\n#   p: ~\n{faulty}"),
        format!("# kind: Secret\n\n#data: {{p: ~}}\n{faulty}"),
        format!("{faulty}# ---\n# kind: Secret\ndata:\n  p: ~\n"),
        format!("{SECRET}stringData: {{mode: ~}}\n---\n{}", super::greedy("b").replace("1Gi}", "1Gi} # ~")),
    ];
    assert_none(texts.map(|text| leaks(&[("a.yaml", &text)])));
}

#[test]
fn a_slip_in_a_generator_shows_no_value() {
    let rests = [
        "literals:\n  - p=~\n",
        "  literals:\n- p=~\n",
        "  literals:\n  - p: ~\n",
        "  literals:\n  - p=~: x\n",
        "  literals:\n  - ~=x\n  - ~=y\n",
        "  literals:\n  - postgres://u:~@db/shop?ssl=1\n",
        "  literals: [p=a,~]\n",
        "  literals: p=~\n",
        "  data:\n    p: ~\n",
        "  envs:\n  - P=~\n",
        "  files:\n  - P=~\n",
        "  files:\n  - P=a/../~//b\n",
        "  files:\n  - P=https://u:~@example.com/a\n",
        "  options:\n    literals:\n    - p=~\n",
        "  # literals: [p=~]\n  typo: 1\n",
        "  - p=~\n",
    ];
    assert_none(rests.map(|rest| leaks(&[("kustomization.yaml", &format!("{GENERATOR}{rest}"))])));
}

#[test]
fn no_source_of_a_generator_shows_a_value() {
    let texts = [
        "TOKEN: ~\n",
        "TOKEN ~\n",
        "KEY={\n  \"private_key\": \"~\",\n}\n",
        "KEY=\"-----BEGIN PRIVATE KEY-----\nMIIE~abc\nhunter=\n-----END PRIVATE KEY-----\"\n",
        "KEY=\n~\n",
        "KEY=\nhunter\n",
        "[default]\naccess_key = ~\n",
        "P=~\nP=~2\n",
        "{\"a\": \"~\" \"b\"}\n",
    ];
    let uses = ["  envs: [db.yaml]\n", "  files: [db.yaml]\n", "  files: [db.yaml\n", "  # files: [db.yaml]\n"];
    let cases = uses.iter().flat_map(|used| texts.map(|text| (format!("{GENERATOR}{used}"), text)));
    assert_none(cases.map(|(generator, text)| leaks(&[("kustomization.yaml", &generator), ("db.yaml", text)])));
}

#[test]
fn no_patch_or_copy_of_a_secret_shows_a_value() {
    let stored = format!("{SECRET}data: {{a: YQ==}}\n");
    let patches = [
        "data:\n  p: ~\n",
        "p: ~\n",
        "- op: replace\n  path: /stringdata/p\n  value: ~\n",
        "- op: replace\n  path: data/p\n  value: ~\n",
        "- op: replace\n  path: /p\n  valeu: ~\n",
        "- op: test\n  path: /data/a\n  value: ~\n",
    ];
    let head = "resources: [a.yaml, web.yaml]\npatches:\n- target: {kind: Secret}\n";
    assert_none(patches.map(|patch| {
        leaks(&[("kustomization.yaml", &format!("{head}  path: p.yaml\n")), ("a.yaml", &stored), ("p.yaml", patch)])
    }));
    let copies = ["metadata.name", "metadata.namespace", "spec.template.spec.containers.0.image", "spec.replicas"];
    assert_none(copies.map(|field| {
        let kustomization = format!(
            "resources: [a.yaml, web.yaml]\nreplacements:\n- source: {{kind: Secret, fieldPath: stringData.p}}\n  \
             targets: [{{select: {{kind: Deployment}}, fieldPaths: [{field}], options: {{create: true}}}}]\n"
        );
        leaks(&[("kustomization.yaml", &kustomization), ("a.yaml", &format!("{SECRET}stringData: {{p: ~}}\n"))])
    }));
}
