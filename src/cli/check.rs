//! `kubeseer check`.

use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use super::inputs::Inputs;
use super::{output, progress};
use crate::change::Gate;
use crate::config::Options;
use crate::diagnostic::Checklist;
use crate::engine::{self, Destination, Outcome};
use crate::fix::{self, Mended};
use crate::report::{self, Format, Style, printable};
use crate::source::{FileSystem, Overlay};
use crate::support::Error;
use crate::support::wording::{counted, listed};
use crate::trace::Overview;

const REPORT: &str = "Report";
const OLD_FAULTS: &str = "Only new findings";
const FIXES: &str = "Fixes";

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("mending").args(["fix", "diff"]).multiple(true))]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,

    /// Also check this list of good practice, as warnings; may be repeated
    #[arg(long = "checklist", value_enum, value_name = "NAME", value_delimiter = ',')]
    checklists: Vec<Checklist>,

    /// How to print the report
    #[arg(long, value_enum, default_value_t, help_heading = REPORT)]
    format: Format,

    /// Write the report in --format to this file, and print the readable one
    #[arg(short, long, value_name = "FILE", help_heading = REPORT)]
    output: Option<PathBuf>,

    /// List notes too: advice, and references to objects outside these files
    #[arg(long, help_heading = REPORT)]
    advice: bool,

    /// The least severity that gives status 1 [default: error; with --pre-commit, warning]
    #[arg(long, value_enum, value_name = "SEVERITY", help_heading = REPORT)]
    fail_on: Option<FailOn>,

    /// List at most so many findings, the most severe first [default: depends on the format]
    #[arg(long, value_name = "COUNT", help_heading = REPORT)]
    max_findings: Option<usize>,

    /// Report only what the work tree introduces since its merge base with this git commit
    #[arg(long, value_name = "REF", conflicts_with = "previous", help_heading = OLD_FAULTS)]
    since: Option<String>,

    /// Report what the staged commit introduces, and what touches the paths, as pre-commit passes them
    #[arg(long, conflicts_with_all = ["since", "previous"], help_heading = OLD_FAULTS)]
    pre_commit: bool,

    /// Leave out the findings that this file lists
    #[arg(long, value_name = "FILE", help_heading = OLD_FAULTS)]
    baseline: Option<PathBuf>,

    /// Do without the baseline that the configuration names
    #[arg(long, conflicts_with = "baseline", help_heading = OLD_FAULTS)]
    no_baseline: bool,

    /// Record today's findings in this file, instead of reporting them
    #[arg(long, value_name = "FILE", help_heading = OLD_FAULTS)]
    #[arg(conflicts_with_all = ["since", "pre_commit", "baseline", "mending", "output"])]
    write_baseline: Option<PathBuf>,

    /// Make the edits that have one right answer, and report what is left
    #[arg(long, help_heading = FIXES)]
    fix: bool,

    /// Print the edits as a diff, and change no file; status 1 if there are any
    #[arg(long, conflicts_with_all = ["format", "output"], help_heading = FIXES)]
    diff: bool,

    /// With --fix or --diff: also the edits that change behaviour or rest on a guess
    #[arg(long, requires = "mending", help_heading = FIXES)]
    unsafe_fixes: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum FailOn {
    Error,
    Warning,
    Note,
    Never,
}

/// Returns whether the check passed.
pub fn run(arguments: &Arguments) -> Result<bool, Error> {
    let Some(mut gate) = arguments.gate()? else { return Ok(true) };
    if !arguments.format.shows_fields() {
        gate.leave_out_fields();
    }
    let options = &gate.options;
    if arguments.fix || arguments.diff {
        let mend = || fix::mend(options, arguments.unsafe_fixes, |edits| gate.check(edits));
        return arguments.finish_fixing(&progress::during(mend)?, &gate);
    }
    // Someone may be typing.
    let check = || arguments.check(&gate, &Overlay::default());
    let checked = if arguments.reads_stdin() { check() } else { progress::during(check) }?;
    // The process is about to end, which frees thousands of texts at once.
    let (outcome, overview) = &*ManuallyDrop::new(checked);
    match &arguments.write_baseline {
        Some(path) => {
            let recorded = engine::write_baseline(outcome, path, options)?;
            let name = path.to_string_lossy();
            output::complain(&format!("recorded {} in {}", counted(recorded.findings, "finding"), printable(&name)));
            if recorded.kept > 0 {
                let kept = counted(recorded.kept, "earlier finding");
                output::complain(&format!("kept {kept} in what this run left out or only partly checked"));
            }
            if outcome.has_failed_itself() { arguments.report(outcome, overview.as_ref()) } else { Ok(true) }
        }
        None => arguments.report(outcome, overview.as_ref()),
    }
}

impl Arguments {
    fn reads_stdin(&self) -> bool {
        self.inputs.paths.iter().any(|path| path == Path::new("-"))
    }

    fn options_in(&self, filesystem: &dyn FileSystem) -> Result<Options, Error> {
        let options = self.inputs.options_in(filesystem)?;
        let wants_baseline = !self.no_baseline && self.write_baseline.is_none();
        Ok(Options {
            checklists: options.checklists.iter().chain(&self.checklists).copied().collect(),
            advice: self.advice || self.fail_on == Some(FailOn::Note),
            baseline: self.baseline.clone().or(options.baseline.clone()).filter(|_| wants_baseline),
            ..options
        })
    }

    /// `None` when the hook has nothing to check.
    fn gate(&self) -> Result<Option<Gate>, Error> {
        if self.reads_stdin() && (self.fix || self.diff || self.since.is_some() || self.pre_commit) {
            return Err(Error::new("--fix, --diff, --since and --pre-commit need files, not standard input"));
        }
        let settings = |filesystem: &dyn FileSystem| self.options_in(filesystem);
        match &self.since {
            Some(reference) => Gate::since(reference, &settings).map(Some),
            None if self.pre_commit => Gate::of_commit(&self.inputs.paths, &settings),
            None => Gate::on_disk(&settings).map(Some),
        }
    }

    /// Only the page shows more of the fleet than its findings.
    fn check(&self, gate: &Gate, edits: &Overlay) -> Result<(Outcome, Option<Overview>), Error> {
        let mut overview = None;
        let outcome = gate.check_and_view(edits, &mut |inputs, tree| {
            overview = (self.format == Format::Html).then(|| Overview::new(inputs, tree, &gate.options));
        })?;
        Ok((outcome, overview))
    }

    fn finish_fixing(&self, mended: &Mended, gate: &Gate) -> Result<bool, Error> {
        let extent = format!("{} in {}", counted(mended.edits, "edit"), counted(mended.files().len(), "file"));
        let extent = match mended.files_outside {
            0 => extent,
            count => format!("{extent}, and none in {} outside the given paths", counted(count, "file")),
        };
        if self.diff {
            let mut inexact = Vec::new();
            output::print(|out| report::write_diff(mended, out).map(|names| inexact = names))?;
            if !inexact.is_empty() {
                let names = listed(inexact.iter().map(|name| printable(name)));
                output::complain(&format!(
                    "the diff of {names} is only for reading, since not all its text can be printed"
                ));
            }
            output::complain(&format!("--fix would make {extent}"));
            return Ok((mended.edits == 0 || self.fail_on == Some(FailOn::Never)) && !mended.after.has_failed_itself());
        }
        self.destination(&mended.after)?;
        let page = (self.format == Format::Html).then(|| self.check(gate, &mended.overlay)).transpose()?;
        mended.write()?;
        output::complain(&format!("made {extent}"));
        match &page {
            Some((outcome, overview)) => self.report(outcome, overview.as_ref()),
            None => self.report(&mended.after, None),
        }
    }

    fn destination(&self, outcome: &Outcome) -> Result<Option<Destination>, Error> {
        self.output.as_deref().map(|path| Destination::new(path, outcome)).transpose()
    }

    fn report(&self, outcome: &Outcome, overview: Option<&Overview>) -> Result<bool, Error> {
        let destination = self.destination(outcome)?;
        let shown = if self.output.is_some() { Format::Text } else { self.format };
        output::print(|out| report::write(outcome, overview, shown, self.max_findings, output::style(), out))?;
        if let Some(destination) = destination {
            let mut content = Vec::new();
            report::write(outcome, overview, self.format, self.max_findings, Style::default(), &mut content)
                .map_err(|error| Error::new(format!("cannot make the report: {error}")))?;
            destination.write(&content)?;
        }
        // pre-commit shows the output only of a hook that fails.
        let failing = match self.fail_on.unwrap_or(if self.pre_commit { FailOn::Warning } else { FailOn::Error }) {
            FailOn::Error => outcome.errors(),
            FailOn::Warning => outcome.errors() + outcome.warnings(),
            FailOn::Note => outcome.errors() + outcome.warnings() + outcome.summary.notes,
            FailOn::Never => 0,
        };
        Ok(failing == 0 && !outcome.has_failed_itself())
    }
}
