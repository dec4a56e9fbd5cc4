//! After any edits, the server shows what `check` prints once they are saved.

use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

use super::client::Editor;
use super::{DEPLOYMENT, SERVICE, files, project};
use crate::project::{Project, text};

const NEW_FILES: [&str; 4] = ["base/new.yaml", "fresh/deep/app.yaml", "chart/templates/new.yaml", "cluster/new.yaml"];
const WORDS: [&str; 9] = ["", "zoë😀", "0", "true", "[", "{{", "hunter2", "web", "x # kubeseer: ignore[unknown-field]"];

#[derive(Clone, Debug)]
enum Edit {
    Word(Index, Index),
    DropLine(Index),
    RepeatLine(Index),
    CutAfter(Index),
    WindowsLines,
    Close,
    Save,
}

fn edits() -> impl Strategy<Value = Vec<(Index, Edit)>> {
    let edit = prop_oneof![
        6 => any::<(Index, Index)>().prop_map(|(place, word)| Edit::Word(place, word)),
        2 => any::<Index>().prop_map(Edit::DropLine),
        1 => any::<Index>().prop_map(Edit::RepeatLine),
        1 => any::<Index>().prop_map(Edit::CutAfter),
        1 => Just(Edit::WindowsLines),
        2 => Just(Edit::Close),
        1 => Just(Edit::Save),
    ];
    prop::collection::vec((any::<Index>(), edit), 8)
}

fn edited(text: &str, edit: &Edit) -> String {
    let mut parts: Vec<String> = match edit {
        Edit::Word(..) => text.split_inclusive([' ', '\n', ':']).map(str::to_owned).collect(),
        Edit::CutAfter(_) => text.split_inclusive(|_| true).map(str::to_owned).collect(),
        _ => text.split_inclusive('\n').map(str::to_owned).collect(),
    };
    parts.push(String::new());
    let count = parts.len();
    match edit {
        Edit::Word(place, word) => {
            let part = &mut parts[place.index(count)];
            part.replace_range(..part.trim_end_matches([' ', '\r', '\n', ':']).len(), word.get::<&str>(&WORDS));
        }
        Edit::DropLine(line) => drop(parts.remove(line.index(count))),
        Edit::RepeatLine(line) => parts.insert(line.index(count), line.get(&parts).clone()),
        Edit::CutAfter(place) => parts.truncate(place.index(count)),
        _ => parts.iter_mut().for_each(|line| *line = line.replace('\r', "").replace('\n', "\r\n")),
    }
    parts.concat().trim_end_matches('\r').to_owned()
}

fn as_location(name: &str, range: &Value) -> Value {
    let number = |end: &str, key: &str| range[end][key].as_u64().expect("a number") + 1;
    json!({
        "file": name,
        "line": number("start", "line"),
        "column": number("start", "character"),
        "endLine": number("end", "line"),
        "endColumn": number("end", "character"),
    })
}

fn shown(editor: &mut Editor) -> Vec<String> {
    editor.settle();
    let mut all = Vec::new();
    for (name, findings) in &editor.published {
        for finding in findings {
            let severity = ["error", "warning", "note"][finding["severity"].as_u64().expect("a number") as usize - 1];
            let related = finding["relatedInformation"].as_array().into_iter().flatten().map(|other| {
                let place = as_location(&editor.name_of(&other["location"]["uri"]), &other["location"]["range"]);
                json!({"location": place, "message": other["message"]})
            });
            let (place, message) = (as_location(name, &finding["range"]), text(finding, "message").lines().next());
            all.push(json!([place, finding["code"], severity, message, Value::from_iter(related)]).to_string());
        }
    }
    all.sort();
    all
}

fn printed(editor: &Editor, disk: &Project) -> Vec<String> {
    let saved = Project::new();
    for name in files().into_iter().map(|(name, _)| name).chain(NEW_FILES) {
        if editor.buffers.contains_key(name) || disk.path().join(name).exists() {
            saved.write(name, editor.text_of(name));
        }
    }
    let describe = |found: &Value| {
        let message = text(found, "message").replace(char::is_control, "\u{FFFD}");
        json!([found["location"], found["rule"], found["severity"], message, found["related"]]).to_string()
    };
    let mut all: Vec<_> = saved.diagnostics(&["--advice"]).iter().map(describe).collect();
    all.sort();
    all
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, max_shrink_iters: 32, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_findings_are_those_of_check(edits in edits()) {
        let disk = project();
        let names: Vec<&str> = files().into_iter().map(|(name, _)| name).chain(NEW_FILES).collect();
        let mut editor = Editor::start(disk.path(), &["--advice"]);
        editor.initialize(json!({"general": {"positionEncodings": ["utf-32"]}}));
        for (file, edit) in edits {
            let name = *file.get(&names);
            let text = Some(editor.text_of(name)).filter(|text| !text.is_empty());
            let text = text.unwrap_or_else(|| format!("{DEPLOYMENT}---\n{SERVICE}"));
            let open = editor.buffers.keys().nth(file.index(editor.buffers.len().max(1))).cloned();
            match (edit, open) {
                (Edit::Close, Some(open)) => editor.close(&open),
                (Edit::Save, Some(open)) => disk.write(&open, editor.text_of(&open)),
                (edit, _) => editor.set(name, &edited(&text, &edit)),
            }
            prop_assert_eq!(shown(&mut editor), printed(&editor, &disk), "{:#?}", editor.buffers);
        }
    }
}
