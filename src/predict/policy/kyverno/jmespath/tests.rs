use serde_json::{Value, json};

use super::{Context, Queries, search_in};
use crate::schema::cel::{Budget, Failure};
use crate::yaml::node_of;

const DATA: &str = "{name: héllo, none: ~, later: 'v${TAG}', open: {a: 1, b: '${}'}, 'a.b': {c: 2}, \
    list: [{'n': 3, tags: [x, y2]}, {'n': 1, tags: [z]}, {'n': 2}]}";

fn result(query: &str) -> Result<Value, Failure> {
    let (data, queries, budget) = (node_of(DATA), Queries::default(), Budget::default());
    let mut context = Context::new(&queries, &budget, "docker.io", data.span());
    search_in(query, Some(&data), &mut context).map(|found| found.to_json())
}

fn assert_results(cases: &[(&str, Value)]) {
    for (query, expected) in cases {
        assert_eq!(result(query).as_ref(), Ok(expected), "{query}");
    }
}

#[test]
fn queries_select_and_project() {
    assert_results(&[
        (r#""a.b".c"#, json!(2)),
        ("list[-1].n", json!(2)),
        ("list[*].tags[0]", json!(["x", "z"])),
        ("list[].tags[]", json!(["x", "y2", "z"])),
        ("list[?n >= `2` && !tags].n | [0]", json!(2)),
        ("list[::-1].n", json!([2, 1, 3])),
        ("list[1:].n", json!([1, 2])),
        ("@.[absent, list][].n", json!([3, 1, 2])),
        ("list[0].{count: n, first: tags[0]}", json!({"count": 3, "first": "x"})),
        (r#""a.b".*"#, json!([2])),
        ("absent.deeper || 'it\\'s'", json!("it's")),
        ("none.deeper", json!(null)),
        ("absent | type(@)", json!("null")),
        ("absent[]", json!(null)),
        ("name > 'a'", json!(null)),
    ]);
}

#[test]
fn functions_answer_as_kyvernos_do() {
    assert_results(&[
        ("[length(name), max(list[].n), avg(list[].n), to_number('1.5')]", json!([5, 3, 2, 1.5])),
        ("sort_by(list, &n)[].n", json!([1, 2, 3])),
        ("[min_by(list, &n).n, map(&n, list), join('-', list[].tags[])]", json!([1, [3, 1, 2], "x-y2-z"])),
        ("to_string(merge(list[2], `{\"a\": [1]}`))", json!(r#"{"a":[1],"n":2}"#)),
        ("items(list[2], 'k', 'v')", json!([{"k": "n", "v": 2}])),
        ("lookup(object_from_lists(['a', 'b'], [`1`]), 'a')", json!(1)),
        ("[label_match(list[2], `{\"n\": 2, \"m\": 1}`), pattern_match('h?l*', name)]", json!([true, true])),
        ("regex_replace_all('^(\\w+):.*', 'web:1', '${1}:2')", json!("web:2")),
        ("[replace('aaa', 'a', 'b', `2`), trim('-a-', '-'), truncate(name, `2`)]", json!(["bba", "a", "hé"])),
        ("[split('a,b', ',')[1], path_canonicalize('/a/../b//c/')]", json!(["b", "/b/c"])),
        ("[base64_decode(base64_encode(name)), parse_yaml('a: [1]').a, parse_json('2')]", json!(["héllo", [1], 2])),
        ("[add('1Gi', '512Mi'), sum(['100m', '1']), multiply('1h', `1.5`)]", json!(["1536Mi", "1100m", "1h30m0s"])),
        ("[divide('1Gi', '256Mi'), modulo(`7`, `4`), round(`1.256`, `2`)]", json!([4, 3, 1.26])),
        (
            "[semver_compare('1.2.3', '>= 1.2.0 <2.0.0'), semver_compare('4.1.0', '<1.0.0 || 4.0.x')]",
            json!([true, false]),
        ),
        ("image_normalize('team/web')", json!("docker.io/team/web:latest")),
        ("time_diff('2025-01-01T00:00:00Z', time_add('2025-01-01T02:00:00+02:00', '90m'))", json!("1h30m0s")),
        ("time_to_cron(time_truncate('2025-01-02T03:45:27Z', '1h'))", json!("0 3 2 1 4")),
        ("[starts_with(later, 'v'), later == 'latest', contains(keys(open), 'c')]", json!([true, false, false])),
    ]);
}

#[test]
fn errors_are_told_from_what_cannot_be_known() {
    for query in ["absent", "list[0].absent.deeper", "length(absent)", "add('1Gi', `1`)", "divide(`1`, `0`)"] {
        assert!(matches!(result(query), Err(Failure::Error(_))), "{query}");
    }
    let deep = format!("{}name{}", "[".repeat(9000), "]".repeat(9000));
    let doubling = format!("to_string(list{})", " | [@, @]".repeat(40));
    let of_values = ["later == 'v1'", "open.b", "length(open)", "length(keys(open))", "contains(keys(open), 'b')"];
    for query in of_values.into_iter().chain(["time_now()", "novel(name)", "list[", "é", "'open", &deep, &doubling]) {
        assert!(matches!(result(query), Err(Failure::Unknown(_))), "{query}");
    }
}
