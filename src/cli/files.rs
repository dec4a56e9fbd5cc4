//! `kubeseer files`.

use super::inputs::Inputs;
use super::output;
use crate::engine;
use crate::report;
use crate::source::Disk;
use crate::support::Error;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,

    /// How to print the list
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    let statuses = engine::files(&arguments.inputs.options_in(&Disk)?)?;
    output::print(|out| match arguments.format {
        Format::Text => report::files::write_text(&statuses, out),
        Format::Json => report::files::write_json(&statuses, out),
    })
}
