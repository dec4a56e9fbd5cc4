//! What the kernel makes of the first line of a file that is run.

use super::content::File;
use crate::index::{Config, Index};
use crate::model::shell::base_name;
use crate::model::{Place, is_shell};

/// The kernel reads no more of a file to find its interpreter.
const HEAD_BYTES: usize = 256;
/// Something fills in a text that starts like this.
const STAND_INS: [&str; 6] = ["ENC[", "${", "{{", "<", "ref+", "vault:"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Script {
    pub names_interpreter: bool,
    /// The interpreter is not looked up in `PATH`.
    pub has_bare_interpreter: bool,
    /// Its lines end as on Windows.
    pub has_carriage_return: bool,
    /// The carriage return becomes part of the interpreter's name, or of a shell's option.
    pub has_spoilt_interpreter: bool,
}

impl Script {
    /// With the place of its text. `None` for a binary, and when the text is not at hand.
    pub fn of<'a>(file: &File<'a>, unit: &Index<'a>) -> Option<(Self, Place<'a>)> {
        let object = file.source?;
        let script = unit.remember_for_all(format_args!("script {} of {:?}", file.key, object.id), || {
            let (text, _) = unit.config_value(&Config::Written(object), &file.key)?;
            Self::read(&text[..text.len().min(HEAD_BYTES)])
        })?;
        Some((script, unit.existing_entry(object, &file.key)?))
    }

    fn read(head: &[u8]) -> Option<Self> {
        if head.is_empty() || head.contains(&0) || STAND_INS.iter().any(|start| head.starts_with(start.as_bytes())) {
            return None;
        }
        let head = String::from_utf8_lossy(head);
        let line = head.split('\n').next().unwrap_or_default();
        let call = line.strip_prefix("#!").map(|call| call.trim_start_matches([' ', '\t']));
        let has_carriage_return = line.ends_with('\r');
        let (interpreter, option) = call.map_or(("", ""), |call| call.split_once([' ', '\t']).unwrap_or((call, "")));
        let is_strict = option.is_empty() || is_shell(interpreter) || base_name(interpreter) == "env";
        Some(Self {
            names_interpreter: call.is_some(),
            has_bare_interpreter: call.is_some() && !interpreter.contains(['/', '$', '{']),
            has_carriage_return,
            has_spoilt_interpreter: call.is_some() && has_carriage_return && is_strict && !option.starts_with("-S"),
        })
    }
}
