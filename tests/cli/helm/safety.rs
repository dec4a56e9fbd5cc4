//! A chart is untrusted input, and its values may be secret.

use rayon::prelude::*;

use super::*;

const VALUE: &str = "plain words here";

#[test]
fn a_template_that_would_not_end_is_stopped_and_named() {
    let doubled = "{{ $a := list 1 }}{{ range 60 }}{{ $a = list $a $a }}{{ end }}";
    let templates = [
        "{{ until 1000000000 }}".to_owned(),
        "{{ repeat 1000000000 \"abc\" }}".into(),
        "{{ indent 1000000000 \"a\" }}".into(),
        "{{ $a := \"a\" }}{{ range 60 }}{{ $a = print $a $a }}{{ end }}".into(),
        "{{ range 1000000000000 }}{{ end }}".into(),
        "{{ define \"a\" }}{{ include \"a\" . }}{{ end }}{{ include \"a\" . }}".into(),
        "{{ tpl \"{{ tpl . . }}\" \"{{ tpl . . }}\" }}".into(),
        "{{ $a := dict }}{{ set $a \"a\" $a | toYaml }}".into(),
        "{{ $a := list }}{{ range 100000 }}{{ $a = list $a }}{{ end }}{{ deepCopy $a }}".into(),
        format!("{doubled}{{{{ toJson $a }}}}"),
    ];
    templates.par_iter().for_each(|template| {
        let found = chart(template, "").findings(&["--helm-timeout", "1"]);
        assert_eq!(found, ["error past-limit shop/templates/app.yaml:1"], "{template}");
    });
    for deep in ["{{ if 1 }}".repeat(50_000), format!("{{{{ {}", "(".repeat(50_000))] {
        assert_eq!(chart(&deep, "").findings(&[]), ["error helm-template shop/templates/app.yaml:1"]);
    }
}

#[test]
fn an_archive_may_not_lead_outside_or_be_damaged() {
    let whole = archive(&[("db/Chart.yaml", CHART.as_bytes())]);
    let archives = [
        archive(&[("db/../../x", b"")]),
        archive(&[("/db/x", b"")]),
        whole[..whole.len() / 2].to_vec(),
        b"text".to_vec(),
    ];
    for packed in archives {
        let project = chart("", "");
        project.write("shop/charts/db.tgz", packed);
        assert_eq!(project.findings(&[]), ["error helm-template shop/charts/db.tgz:1"]);
    }
}

#[test]
fn a_schema_whose_references_multiply_is_refused() {
    let level = |depth: usize| {
        format!(r##""d{depth}": {{"allOf": [{{"$ref": "#/$defs/d{0}"}}, {{"$ref": "#/$defs/d{0}"}}]}}"##, depth + 1)
    };
    let levels: Vec<_> = (0..50).map(level).collect();
    let project = chart("", "");
    project.write(
        "shop/values.schema.json",
        format!(r##"{{"$ref": "#/$defs/d0", "$defs": {{{}, "d50": {{}}}}}}"##, levels.join(",")),
    );
    assert_eq!(project.findings(&[]), ["error helm-values-schema shop/values.schema.json:1"]);
}

#[cfg(unix)]
#[test]
fn a_link_out_of_the_project_is_not_read() {
    let outside = Project::with(&[("private", "a: hunter2")]);
    for (link, arguments) in [("shop/file", &[][..]), ("linked", &["--values", "linked"])] {
        let project = chart("{{ fail (print (.Files.Get \"file\") .Values) }}", "");
        std::os::unix::fs::symlink(outside.path().join("private"), project.path().join(link)).unwrap();
        let run = project.run(&[&["check"], arguments].concat());
        assert!(
            run.stdout.contains("Partly checked")
                && run.stdout.contains("outside the project")
                && !run.stdout.contains("hunter2"),
            "{}",
            run.stdout
        );
    }
}

#[test]
fn a_value_that_may_be_secret_is_never_printed() {
    let secret = |line: &str| {
        format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: {{{{ .Values.name }}}}}}\ndata:\n  a: {line}\n")
    };
    let given = format!("word: {VALUE}\nname: Bad_Name\n");
    let cases = [
        (secret("{{ .Values.word | b64enc }}"), given.clone()),
        (secret("{{ .Values.word }}"), given.clone()),
        (secret("{{ printf \"%s:%s\" .Values.word .Release.Name | b64enc | quote }}"), given.clone()),
        (secret("{{ dict \"a\" .Values.word \"b\" .Values.more | toJson | b64enc }}"), given.clone() + "more: 1\n"),
        (secret("{{ .Values.word }}: b"), given.clone()),
        (secret("{{ .Values.word | b64enc }}{{ upper .Values }}{{ gt .Values.name 1 }}"), given.clone()),
        (secret("{{ gt .Values.name 1 }}{{ .Values.word | b64enc }}"), given.clone()),
        (secret("{{ .Values.word | default \"\" | b64enc }}"), given.replace("word:", "wrod:")),
        (secret("{{ .Values.word | b64enc }}"), format!("word: {VALUE}\nword: other\nname: a\n")),
        (secret("{{ .Values.word | b64enc }}"), given.replace("Bad_Name", "a: b")),
        (secret("YQ=="), given.replace("word:", "adminPassword:")),
    ];
    for (template, values) in cases {
        let project = chart(&template, "");
        project.write("prod.yaml", &values);
        for format in ["text", "json", "markdown"] {
            let run = project.run(&["check", "--advice", "--format", format, "--values", "prod.yaml"]);
            assert!(
                run.stdout.contains("prod.yaml") && !run.stdout.contains("words here"),
                "{template}\n{}",
                run.stdout
            );
        }
    }
}
