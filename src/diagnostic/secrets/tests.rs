use super::*;
use crate::diagnostic::{INTERNAL_ERROR, Severity};
use crate::yaml::{self, Dialect};

fn shown(name: &str, text: &str) -> String {
    let (sources, secrets) = (Sources::default(), Secrets::default());
    let file = sources.add_text(name, text);
    (1..=text.lines().count()).map(|line| secrets.masked(file, file.line_range(line)) + "\n").collect()
}

#[test]
fn values_are_hidden_in_every_shape_and_their_keys_are_not() {
    let head = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\n";
    let texts = [
        format!("{head}stringData:\n  token: hunter2 # was hunter1\n  # token: hunter0\n"),
        format!("{head}stringData:\n  token: |\n    hunter2: x\n    name: hunter2\n"),
        format!("{head}stringdata: {{token: 'hunter2', other:hunter2}}\n"),
        format!("{head}data:\n  - token: hunter2\n"),
        format!("{head}token: &a hunter2\ndata:\n  b: *a\n"),
        format!("{head}data:\n  token: hunter2\n  token: hunter3\n"),
        format!("{head}data:\n  token: hunter2\napiVersion: v1\nkind: ConfigMap\ndata: {{}}\n"),
        format!("{head}data:\n  token: \"hunter2\n    hunter2: x\n\tname: hunter2\nhunter2\n"),
        format!("{head}  annotations:\n    token: |\n      {{\"data\":{{\"a\":\"hunter2\"}},\"kind\":\"Secret\"}}\n"),
        r#"{"kind":"List","items":[{"kind":"Secret","metadata":{},"data":{"token":"hunter2"}}]}"#.into(),
        "{\n \"kind\": \"Secret\",\n \"data\": {\n  \"token\": \"hunter2\"\n  \"name\": \"hunter2\"\n".into(),
        format!("{head}stringData:\n  token: |\n-----BEGIN KEY-----\nhunter2\n-----END KEY-----\n"),
        format!("{head}stringData:\n  token: {{hunter2}}\n"),
        "secretGenerators:\n- name: db\n  Literals: [token=hunter2]\n".into(),
        "metadata: {name: db}\nstringData: {token: hunter2}\n".into(),
        "- {op: add, path: /data/token, value: hunter2}\n".into(),
        "secretGenerator:\n- name: db\n  literals:\n  - token=hunter2\n  - hunter2\n".into(),
        "secretGenerator:\n- name: db\n literals:\n  - token=hunter2\n".into(),
        "patches:\n- target: {kind: Secret}\n  patch: |\n    kind: any\n    data:\n      token: hunter2\n".into(),
    ];
    for text in texts {
        let shown = shown("a.yaml", &text);
        assert!(shown.contains("token") && !shown.contains("hunter"), "{shown}");
    }
    assert_eq!(shown("db.env", "TOKEN=hunter2\nhunter2\n"), "TOKEN=<hidden>\n<hidden>\n");
}

#[test]
fn a_secret_in_utf_16_without_a_mark_is_hidden_whole() {
    let wide: String = "kind: Secret\ndata: {token: hunter2}\n".chars().flat_map(|c| [c, '\0']).collect();
    assert!(!shown("a.yaml", &wide).replace('\0', "").contains("hunter"));
}

#[test]
fn what_only_names_a_secret_is_shown() {
    let text = "kind: Gateway\nspec:\n  refs:\n  - {kind: Secret, name: tls} # note\n---\n\
                kind: ConfigMap\nmetadata: {name: a}\ndata: {secret: public}\n";
    assert_eq!(shown("a.yaml", text), text);
}

#[test]
fn a_value_that_was_copied_elsewhere_is_hidden_where_it_is_quoted() {
    let sources = Sources::default();
    let parsed = yaml::parse(sources.add_text("a.yaml", "stringData: {pin: hunter2}"), Dialect::Kubectl);
    let file = sources.add_text("kustomization.yaml", "replacements: []");
    let mut diagnostic = Diagnostic::new(&INTERNAL_ERROR, Severity::Error, file.start(), "the name is \"hunter2\"");
    Secrets::new(parsed.documents.iter(), &sources).scrub(&mut diagnostic, &sources);
    assert_eq!(diagnostic.message, "the name is \"<hidden>\"");
}

#[test]
fn a_message_that_quotes_a_value_loses_it() {
    let sources = Sources::default();
    let file = sources.add_text("a.yaml", "kind: Secret\nstringData: {pin: 123456, n: 1, user: user}\n");
    let message = "123456 of 1 user is `1`";
    let mut diagnostic = Diagnostic::new(&INTERNAL_ERROR, Severity::Error, file.span(13..56), message);
    Secrets::default().scrub(&mut diagnostic, &sources);
    assert_eq!(diagnostic.message, "<hidden> of 1 user is `<hidden>`");
}

#[test]
fn a_password_in_env_is_hidden_in_every_shape() {
    let texts = [
        "env:\n- name: DB_PASSWORD\n  value: hunter2 # was hunter1\n  # value: hunter0\n- name: MODE\n  value: public\n",
        "env:\n- value: hunter2\n  name: PGPASSWORD\n- value: public\n  name: MODE\n",
        "env: [{name: apiKey, value: 'hunter2, it''s} hunter2'}, {name: MODE, value: public}]\n",
        "env: [{value: hunter2, name: A_TOKEN}, {value: public, name: MODE}]\n",
        "env:\n- name: \"SECRET_KEY_BASE\"\n  value: |\n    hunter2\n\n    name: hunter2\nimage: public\n",
        "env:\n- name: DB_PASS\n  value:\n    hunter2\nimage: public\n",
        "env:\n- name: DB_PASS\n  value: \"hunter2\n    hunter2\"\nimage: public\n",
        "env:\n- name: DB_PASS\n  valeu: hunter2\nimage: public\n",
        "env:\n- name: DB_PASS\n  value hunter2\nimage: public\n",
        "env:\n- name: DB_PASS\n- value:hunter2\nimage: public\n",
        "env:\n- name: DB_PASS\n  valueFrom: hunter2\nimage: public\n",
        "env:\r\n- name: DB_PASS\r\n value: {hunter2}\r\nimage: public\r\n",
        "env:\n- name: DB_PASS\n  value: ${PASS:=hunter2}\nimage: public\n",
        "env:\n  DB_PASSWORD: hunter2\n  MODE: public\n",
        "env:\n- DB_PASSWORD=hunter2 hunter2\n- MODE=public\n",
        "args: [--db-password=hunter2, public]\n",
        "value: postgres://app:hunter2@public/app\n",
        "value: Server=public;Password=hunter2\n",
        "auth: {password: hunter2, existingSecret: public}\n",
        "{\n \"name\": \"API_TOKEN\",\n \"value\": \"hunter2\"\n},\n{\"name\": \"MODE\", \"value\": \"public\"}\n",
        r#"note: '{"env":[{"name":"API_TOKEN","value":"hunter2\"hunter2"},{"name":"MODE","value":"public"}]}'"#,
        r#"{"note": "{\"env\":[{\"name\":\"API_TOKEN\",\"value\":\"hunter2\"}],\"image\":\"public\"}"}"#,
    ];
    for text in texts {
        let shown = shown("a.yaml", text);
        assert!(shown.contains("public") && !shown.contains("hunter"), "{shown}");
    }
}

#[test]
fn what_only_points_to_a_password_is_shown() {
    let text = "automountServiceAccountToken: ture\nimage: example.com/token:1\ntlsSecret: web-tls\nenv:\n\
                - {name: PASSWORD_FILE, value: /run/a}\n- {name: TOKEN, value: $(OTHER)}\n- name: TOKEN\n  value: \"${TOKEN}\"\n\
                - name: PASSWORD\n  valueFrom:\n    secretKeyRef: {name: db-password, key: password}\n\
                volumes:\n- name: token\n  secret:\n    secretName: token\ntolerations:\n- key: a\n  value: b\n";
    assert_eq!(shown("a.yaml", text), text);
}
