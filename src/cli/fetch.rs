//! `kubeseer fetch`.

use std::time::Duration;

use super::inputs::Inputs;
use super::{output, progress};
use crate::change::Gate;
use crate::config;
use crate::fetch::{self, Download, Terms};
use crate::report::printable;
use crate::source::FileSystem;
use crate::support::Error;
use crate::support::wording::counted;

#[derive(clap::Args)]
#[command(mut_arg("paths", |paths| paths.help("Only for the units that these files and folders touch [default: .]")))]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,

    /// Also what the merge base with this git commit names, for `check --since`
    #[arg(long, value_name = "REF")]
    since: Option<String>,

    /// For files of a stranger: use no login of this machine, and only HTTPS to hosts with a public name
    #[arg(long)]
    public: bool,

    /// How long one download may take
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    timeout: u32,
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    if arguments.inputs.paths.iter().any(|path| path.as_os_str() == "-") {
        return Err(Error::new("fetch needs files, not standard input"));
    }
    let settings = |filesystem: &dyn FileSystem| arguments.inputs.options_in(filesystem);
    if let Some(cache) = config::users_cache() {
        // A snapshot of a commit shows a cache inside the project only if that exists already.
        let _ = std::fs::create_dir_all(cache);
    }
    let gate = match &arguments.since {
        Some(reference) => Gate::since(reference, &settings)?,
        None => Gate::on_disk(&settings)?,
    };
    let terms = Terms { is_public: arguments.public, timeout: Duration::from_secs(arguments.timeout.into()) };
    let states = gate.states()?;
    let downloads = progress::with_bar(|show| fetch::fetch(&states, terms, show))?;
    let failures = downloads.iter().filter(|download| download.outcome.is_err()).count();
    output::print(|out| {
        for Download { remote, outcome } in &downloads {
            let Ok(version) = outcome else { continue };
            let remote = remote.to_string();
            let is_told = version.is_empty() || remote.contains(version.as_str());
            let line = if is_told { remote } else { format!("{remote}, which is {version}") };
            writeln!(out, "Fetched {}", printable(&line))?;
        }
        if failures == 0 { writeln!(out, "Nothing is left to fetch.") } else { Ok(()) }
    })?;
    for Download { remote, outcome } in &downloads {
        if let Err(cause) = outcome {
            output::complain(&printable(&format!("cannot fetch {remote}: {cause}")));
        }
    }
    if failures == 0 { Ok(()) } else { Err(Error::new(format!("{} could not be had", counted(failures, "source")))) }
}
