//! `kubeseer files`.

use super::inputs::Inputs;
use super::output;
use crate::load;
use crate::report;
use crate::source::{Disk, FileTree, Sources};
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
    let options = arguments.inputs.options_in(&Disk)?;
    let (sources, working_directory) = (Sources::default(), options.absolute_working_directory()?);
    let tree = FileTree::new(&sources, &Disk, &working_directory);
    let statuses = load::statuses(&load::load(&tree, &options)?, &tree);
    output::print(|out| match arguments.format {
        Format::Text => report::files::write_text(&statuses, out),
        Format::Json => report::files::write_json(&statuses, out),
    })
}
