//! `kubeseer completions`.

use clap::builder::PossibleValuesParser;
use clap_complete::Shell;

use super::output;
use crate::diagnostic::Rule;
use crate::support::Error;

pub fn print(shell: Shell, mut command: clap::Command) -> Result<(), Error> {
    // The arguments of a subcommand exist only once it is built.
    command.build();
    let ids = PossibleValuesParser::new(Rule::all().into_iter().map(|rule| rule.id));
    let mut command = command.mut_subcommand("explain", |it| it.mut_arg("rule", |rule| rule.value_parser(ids)));
    // The generator panics when it cannot write, as into a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "kubeseer", &mut script);
    output::print(|out| out.write_all(&script))
}
