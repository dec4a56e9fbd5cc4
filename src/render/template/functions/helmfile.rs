//! What helmfile adds to Sprig, or replaces in it. Nothing here runs a command or reads a variable or a secret.

use super::table::{Function, give, marks, moves};
use crate::render::template::failure::{Failure, Outcome};
use crate::render::template::machine::{Found, Machine};
use crate::render::template::text::Text;
use crate::render::template::value::{Data, Map, STAND_IN_TEXT, Value};
use crate::render::template::yaml_out;
use crate::render::template::yaml_scalar::Library;
use crate::source::{Doubt, Mark, Role};

pub const FUNCTIONS: &[Function] = &[
    // As if the variable were not set, so that a default beside it is what gets checked.
    moves("env", "s", |_, _| Ok(Value::from("").doubted(Doubt::UNKNOWN))),
    moves("requiredEnv fetchSecretValue", "s", |_, _| Ok(unknown_text())),
    moves("exec envExec", "aaa*", |_, _| Ok(unknown_text())),
    moves("expandenv", "s", |_, given| {
        Ok(if given[0].str().contains('$') { given[0].clone().doubted(Doubt::UNKNOWN) } else { given[0].clone() })
    }),
    moves("expandSecretRefs", "m", |_, given| Ok(given[0].clone().doubted(Doubt::UNKNOWN))),
    moves("isFile", "s", |machine, given| Ok(is_there(find(machine, &given[0]), false))),
    moves("isDir", "s", |machine, given| Ok(is_there(find(machine, &given[0]), true))),
    moves("readFile", "s", read_file),
    moves("readDir", "s", |machine, given| {
        let Some(entries) = read_folder(machine, &given[0])? else { return Ok(Value::unknown()) };
        let folder = given[0].str().trim_start_matches("./").trim_end_matches('/');
        let path = |name: String| if matches!(folder, "" | ".") { name } else { format!("{folder}/{name}") };
        Ok(Value::strings(entries.into_iter().filter(|(_, is_folder)| !is_folder).map(|(name, _)| path(name))))
    }),
    moves("readDirEntries", "s", |machine, given| {
        let Some(entries) = read_folder(machine, &given[0])? else { return Ok(Value::unknown()) };
        let entry = |(name, is_folder): (String, bool)| Map::of([("Name", name.into()), ("IsDir", is_folder.into())]);
        Ok(Value::list(entries.into_iter().map(|found| entry(found).into()).collect()))
    }),
    marks("toYaml", "a", |machine, given| {
        let mut text = yaml_out::write(machine, &given[0], Library::Pretty)?;
        text.string.push('\n');
        give(text)
    }),
    marks("fromYaml", "s", |machine, given| match machine.read_yaml(&given[0])? {
        Ok(value) if value.as_map().is_none() && given[0].doubt.has(Doubt::UNKNOWN) => Ok(Value::unknown()),
        Ok(value) => Ok(with_integers(value)),
        Err(_) => Failure::of_value("the text is no YAML"),
    }),
    marks("fromJson mustFromJson", "s", |machine, given| {
        let is_json = serde_json::from_str::<serde::de::IgnoredAny>(given[0].str()).is_ok();
        let parsed = machine.read_yaml(&given[0])?.ok().filter(|_| is_json);
        Ok(parsed.unwrap_or_default().doubted(given[0].doubt))
    }),
    moves("get", "saa*", |machine, given| match given {
        [path, holder] => at_path(machine, path, holder, None),
        [path, fallback, holder] => at_path(machine, path, holder, Some(fallback)),
        _ => Failure::of_template("`get` wants a path, a default if any, and a map"),
    }),
    moves("getOrNil", "sa", |machine, given| {
        at_path(machine, &given[0], &given[1], Some(&Value::default())).or_else(|_| Ok(Value::default()))
    }),
    moves("hasKey", "ms", |machine, given| {
        Ok(match machine.entry(&given[0], given[1].str()) {
            Some(_) => true.into(),
            None => Value::from(false).doubted(doubt_about_absence(machine)),
        })
    }),
    moves("setValueAtPath", "sam", |machine, given| {
        let (way, key) = given[0].str().rsplit_once('.').unwrap_or(("", given[0].str()));
        match at_path(machine, &way.into(), &given[2], None)?.as_map() {
            Some(holder) => holder.set(key, given[1].clone()),
            None => return Failure::of_value(format!("there is no map at {way}")),
        }
        Ok(given[2].clone())
    }),
];

fn unknown_text() -> Value {
    Value::from(STAND_IN_TEXT).doubted(Doubt::UNKNOWN)
}

fn find(machine: &Machine, path: &Value) -> Found {
    if path.doubt.has(Doubt::UNKNOWN) { Found::Unknown } else { machine.host.find(path.str()) }
}

fn is_there(found: Found, wants_folder: bool) -> Value {
    match found {
        Found::File(_) => (!wants_folder).into(),
        Found::Folder(_) => wants_folder.into(),
        Found::Nothing => false.into(),
        Found::Unknown => Value::from(false).doubted(Doubt::UNKNOWN),
    }
}

fn read_file(machine: &mut Machine, given: &[Value]) -> Outcome<Value> {
    match find(machine, &given[0]) {
        Found::File(id) => {
            let (file, mut text) = (machine.sources.file(id), Text::default());
            let mark = Mark { template: file.span(0..file.text.len()), role: Role::Literal, ..machine.own_mark() };
            text.push(&file.text, mark);
            give(text)
        }
        Found::Unknown => Ok(unknown_text()),
        Found::Folder(_) | Found::Nothing => Failure::of_value(format!("there is no file {}", given[0].str())),
    }
}

/// `None` if it is not known.
fn read_folder(machine: &Machine, path: &Value) -> Outcome<Option<Vec<(String, bool)>>> {
    match find(machine, path) {
        Found::Folder(entries) => Ok(Some(entries)),
        Found::Unknown => Ok(None),
        Found::File(_) | Found::Nothing => Failure::of_value(format!("there is no folder {}", path.str())),
    }
}

/// Unlike Helm, helmfile does not read YAML by way of JSON.
fn with_integers(value: Value) -> Value {
    match &value.data {
        Data::Float(float) if float.fract() == 0.0 && float.abs() < 9e18 => value.with(Data::Int(*float as i64)),
        Data::List(list) => value.with(Value::list(list.items.iter().cloned().map(with_integers).collect()).data),
        Data::Map(map) => {
            map.entries_mut().values_mut().for_each(|inner| *inner = with_integers(std::mem::take(inner)));
            value
        }
        _ => value,
    }
}

fn doubt_about_absence(machine: &Machine) -> Doubt {
    if machine.host.may_lack_keys() { Doubt::UNKNOWN } else { Doubt::NONE }
}

fn at_path(machine: &mut Machine, path: &Value, holder: &Value, fallback: Option<&Value>) -> Outcome<Value> {
    let mut value = holder.clone();
    for key in path.str().split('.').filter(|_| !path.str().is_empty()) {
        let found = match &value.data {
            Data::Map(_) => machine.entry(&value, key),
            Data::Object(object) => object.member(key, &[], machine).transpose()?,
            _ if value.doubt.has(Doubt::UNKNOWN) => None,
            _ => return Failure::of_value(format!("a value of type {} has no `{key}`", value.type_name())),
        };
        let doubt = value.doubt | path.doubt | doubt_about_absence(machine);
        value = match (found, fallback) {
            (Some(inner), _) => inner,
            (None, Some(fallback)) => return Ok(fallback.clone().doubted(doubt)),
            (None, None) if doubt.has(Doubt::UNKNOWN) => return Ok(Value::unknown()),
            (None, None) => machine.host.missing_key(&value, key, machine.action).unwrap_or_default(),
        };
    }
    Ok(value.doubted(path.doubt))
}
