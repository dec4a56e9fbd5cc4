//! `kubeseer lsp`.

use std::path::Path;

use super::inputs::Inputs;
use crate::config::Options;
use crate::source::FileSystem;
use crate::support::Error;

#[derive(clap::Args)]
#[command(mut_arg("paths", |paths| paths.hide(true)))]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,

    /// Show notes too: advice, and references to objects outside these files
    #[arg(long)]
    advice: bool,

    /// Some editors pass it to every server.
    #[arg(long, hide = true)]
    stdio: bool,
}

/// Returns whether the editor shut the server down before it left.
pub fn run(arguments: &Arguments) -> Result<bool, Error> {
    if !arguments.inputs.paths.is_empty() {
        return Err(Error::new("`kubeseer lsp` takes no path: the editor names the folders"));
    }
    crate::lsp::serve(&|filesystem: &dyn FileSystem, folder: &Path| {
        Ok(Options { advice: arguments.advice, ..arguments.inputs.options_at(filesystem, folder)? })
    })
}
