//! `kubeseer trace`.

use super::inputs::Inputs;
use super::output;
use crate::report::printable;
use crate::report::trace::{self as report, Format};
use crate::source::Disk;
use crate::support::Error;
use crate::trace::{Status, trace};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,

    /// Trace only the workloads of this name; `KIND/NAME` narrows it to one kind
    #[arg(short, long, value_name = "NAME")]
    workload: Option<String>,

    /// How to print the trace
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// Returns whether no traced workload fails.
pub fn run(arguments: &Arguments) -> Result<bool, Error> {
    let trace = trace(&arguments.inputs.options_in(&Disk)?, arguments.workload.as_deref())?;
    output::print(|out| report::write(&trace, arguments.format, output::style(), out))?;
    if let Some(failure) = &trace.own_failure {
        output::complain(&printable(failure));
        return Ok(false);
    }
    Ok(trace.workloads.iter().all(|workload| workload.status() != Status::Fails))
}
