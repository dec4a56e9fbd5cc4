//! The output of `kubeseer files`.

use std::io::{self, Write};

use serde_json::json;

use super::printable;
use crate::load::FileStatus;
use crate::support::wording::{counted, listed};

const VERSION: u32 = 1;

pub fn write_text(statuses: &[FileStatus], out: &mut dyn Write) -> io::Result<()> {
    for FileStatus { file, units, skipped } in statuses {
        let line = match skipped {
            Some(reason) => format!("skipped  {file}: {reason}"),
            None => format!("checked  {file}: in {}", listed(units)),
        };
        writeln!(out, "{}", printable(&line))?;
    }
    let skipped = statuses.iter().filter(|status| status.skipped.is_some()).count();
    writeln!(out, "{} checked, {skipped} skipped.", counted(statuses.len() - skipped, "file"))
}

pub fn write_json(statuses: &[FileStatus], out: &mut dyn Write) -> io::Result<()> {
    super::json::print(&json!({ "version": VERSION, "files": statuses }), out)
}
