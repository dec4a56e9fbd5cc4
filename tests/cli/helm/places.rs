//! Where a finding in rendered text points.

use super::*;

const PROD: [&str; 2] = ["--values", "prod.yaml"];

#[test]
fn a_value_is_followed_through_each_function_to_the_file_that_won() {
    let ways = [
        "imagePullPolicy: {{ .Values.pull.imagePullPolicy }}",
        "imagePullPolicy: {{ .Values.pull.imagePullPolicy | default \"Never\" | quote }}",
        "imagePullPolicy: {{ tpl .Values.pull.imagePullPolicy . | trim | printf \"%s\" }}",
        "{{ toYaml .Values.pull | nindent 4 }}",
        "{{ tpl (toYaml .Values.pull) . | nindent 4 }}",
        "{{ merge (dict \"tty\" true) (deepCopy .Values.pull) | toYaml | nindent 4 }}",
        "{{ include \"pass\" .Values.pull | fromYaml | toYaml | nindent 4 }}",
        "{{ range $key, $value := .Values.pull }}{{ $key }}: {{ $value }}{{ end }}",
    ];
    for way in ways {
        let project = chart(&pod(&format!("    image: a:1\n    {way}")), "pull:\n  imagePullPolicy: Always\n");
        project.write("shop/templates/_pass.tpl", "{{ define \"pass\" }}{{ toYaml . }}{{ end }}");
        project.write("prod.yaml", "# Production\npull:\n  imagePullPolicy: Sometimes\n");
        assert_eq!(project.findings(&[]), [""; 0], "{way}");
        let found = places(&project, &PROD);
        assert!(
            matches!(&found[..], [only] if only.ends_with(" prod.yaml:3 shop/templates/app.yaml:8")),
            "{way}: {found:?}"
        );
    }
}

#[test]
fn text_points_at_its_helper_and_a_block_of_values_at_its_own_line() {
    let project = chart(
        &pod("    image: a:1\n    {{- include \"more\" . | nindent 4 }}\n    {{- tpl .Values.extra . | nindent 4 }}"),
        "",
    );
    project.write("shop/templates/_more.tpl", "{{- define \"more\" -}}\ntty: true\nstdinn: true\n{{- end }}\n");
    project.write("prod.yaml", "extra: |\n  workingDir: /{{ .Chart.Name }}\n  comand: [a]\n");
    let expected =
        ["error unknown-field prod.yaml:3 shop/templates/app.yaml:9", "error unknown-field shop/templates/_more.tpl:3"];
    assert_eq!(places(&project, &PROD), expected);
}

#[test]
fn an_applications_values_point_into_the_application() {
    let ways = [
        ("      valuesObject:\n        pull: Sometimes", 12),
        ("      values: |\n        # Production\n        pull: Sometimes", 13),
        ("      parameters:\n      - name: pull\n        value: Sometimes", 13),
    ];
    for (helm, line) in ways {
        let project = chart(&pod("    image: a:1\n    imagePullPolicy: {{ .Values.pull }}"), "pull: Always\n");
        project.write("app.yaml", application(helm));
        let found = places(&project, &[]);
        assert!(
            matches!(&found[..], [only] if only.ends_with(&format!(" app.yaml:{line} shop/templates/app.yaml:8"))),
            "{found:?}"
        );
    }
}

#[test]
fn a_fault_that_releases_share_is_one_finding() {
    let project = chart(&pod("    image: {{ .Values.image }}\n    stdinn: true"), "image: a:1\n");
    project.write("shop/ci/one-values.yaml", "image: longer:2\n");
    project.write("shop/ci/two-values.yaml", "image: Bad:3\n");
    let found = project.diagnostics(&[]);
    let shared: Vec<_> = found.iter().filter(|finding| finding["rule"] == "unknown-field").collect();
    assert!(matches!(shared[..], [only] if only["units"].as_array().unwrap().len() == 3), "{found:?}");
    project.write("shop/templates/app.yaml", pod("    image: {{ .Values.image }}"));
    assert_eq!(project.findings(&[]), ["error invalid-image shop/ci/two-values.yaml:1"]);
}

#[test]
fn a_comment_suppresses_at_the_value_or_in_the_template() {
    let ignore = " # kubeseer: ignore[invalid-image]";
    for (at_value, in_template, count) in [("", "", 1), (ignore, "", 0), ("", ignore, 0)] {
        let project = chart(
            &pod(&format!("    image: {{{{ .Values.image }}}}{in_template}")),
            &format!("image: Bad:1{at_value}\n"),
        );
        assert_eq!(project.findings(&[]).len(), count);
    }
}

#[test]
fn a_fix_edits_the_values_only_where_that_changes_the_output() {
    let defaults = "env: [{name: A, value: 30}]\n";
    for (way, expected) in [
        ("{{ toJson .Values.env }}", "env: [{name: A, value: \"30\"}]\n"),
        ("[{name: A, value: {{ (first .Values.env).value }}}]", defaults),
    ] {
        let project = chart(&pod(&format!("    image: a:1\n    env: {way}")), defaults);
        project.run(&["check", "--fix"]);
        assert_eq!(std::fs::read_to_string(project.path().join("shop/values.yaml")).unwrap(), expected);
    }
}

/// Version 0.1.0 wrote this entry, when the finding pointed into the template's output.
#[test]
fn a_baseline_of_rendered_lines_still_matches() {
    let project = chart(&pod("    image: {{ .Values.image }}"), "image: Bad:1\n");
    let entry = r#"{"file": "shop/templates/app.yaml", "object": "Pod shop", "rule": "invalid-image",
        "fingerprint": "c504f6ed8cbf7bfb315cd74b", "severity": "error", "message": ""}"#;
    project.write(".baseline", format!(r#"{{"version": 1, "findings": [{entry}]}}"#));
    assert_eq!((project.findings(&[]).len(), project.findings(&["--baseline", ".baseline"]).len()), (1, 0));
}
