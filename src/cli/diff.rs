//! `kubeseer diff`.

use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use super::inputs::Inputs;
use super::{output, progress};
use crate::change::Gate;
use crate::engine::Destination;
use crate::report::{self, Style};
use crate::source::Overlay;
use crate::support::Error;

#[derive(clap::Args)]
pub struct Arguments {
    /// Compare the work tree with its merge base with this git commit
    #[arg(long, value_name = "REF", conflicts_with = "previous")]
    since: String,

    /// How to print the diff
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// Write the diff in --format to this file, and print the readable one
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    inputs: Inputs,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// All of it, in colour on a terminal
    #[default]
    Text,
    /// A comment for a pull request
    Markdown,
    /// All of it, for scripts
    Json,
}

/// Returns whether the change brings no new error.
pub fn run(arguments: &Arguments) -> Result<bool, Error> {
    if arguments.inputs.paths.iter().any(|path| path == Path::new("-")) {
        return Err(Error::new("diff needs files, not standard input"));
    }
    let gate = Gate::since(&arguments.since, &|filesystem| arguments.inputs.options_in(filesystem))?;
    let outcome = ManuallyDrop::new(progress::during(|| gate.check(&Overlay::default()))?);
    let write = |format, style, out: &mut dyn std::io::Write| match format {
        Format::Text => report::write_change(&outcome, style, out),
        Format::Markdown => report::write(&outcome, None, report::Format::Markdown, None, style, out),
        Format::Json => report::write(&outcome, None, report::Format::Json, None, style, out),
    };
    let destination = arguments.output.as_deref().map(|path| Destination::new(path, &outcome)).transpose()?;
    let shown = if destination.is_some() { Format::Text } else { arguments.format };
    output::print(|out| write(shown, output::style(), out))?;
    if let Some(destination) = destination {
        let mut content = Vec::new();
        write(arguments.format, Style::default(), &mut content)
            .map_err(|error| Error::new(format!("cannot make the report: {error}")))?;
        destination.write(&content)?;
    }
    Ok(outcome.errors() == 0 && !outcome.has_failed_itself())
}
