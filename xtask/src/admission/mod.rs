//! Sends mutated manifests to a real API server and to kubeseer, and prints where the two disagree.

mod mutate;
mod seeds;
mod server;
mod values;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

use self::mutate::Mutator;
use self::seeds::Seed;
use self::server::{Server, Verdict};
use crate::kubeseer::Kubeseer;
use crate::plane::{Plane, PlaneArgs};

/// Manifests given to one run of kubeseer.
const BATCH: usize = 500;

#[derive(clap::Args)]
pub struct AdmissionArgs {
    /// The random seed; the same one gives the same mutations
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many mutations to try
    #[arg(long, default_value_t = 1000)]
    count: usize,
    /// The percentage of them that are applied over their seed, as updates
    #[arg(long, default_value_t = 15, value_parser = clap::value_parser!(u8).range(..=100))]
    updates: u8,
    /// Use only the seeds whose file, kind or name holds this text
    #[arg(long, default_value = "")]
    only: String,
    /// Install the CustomResourceDefinitions in this folder first
    #[arg(long, value_name = "DIR")]
    crds: Option<PathBuf>,
    /// Fail when less than this percentage of the refusals is found; any false error fails too
    #[arg(long, default_value_t = 99.0)]
    need: f64,
    /// Write the manifests of each disagreement into this folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Also print the mutations on which both agree
    #[arg(long)]
    verbose: bool,
    #[command(flatten)]
    plane: PlaneArgs,
    #[command(flatten)]
    kubeseer: Kubeseer,
}

struct Trial<'a> {
    number: usize,
    seed: &'a Seed,
    object: Value,
    description: String,
    is_update: bool,
}

#[derive(Default)]
struct Totals {
    found: usize,
    missed: usize,
    accepted: usize,
    false_errors: usize,
    set_aside: usize,
}

pub fn run(args: &AdmissionArgs) -> Result<ExitCode> {
    let plane = Plane::start(&args.plane, &[])?;
    let version = plane.version()?;
    let definitions = args.crds.as_deref().map(seeds::read_folder).transpose()?.unwrap_or_default();
    let server = Server::new(&plane.client, &definitions, &seeds::read_file(&seeds::cluster_file())?)?;
    let all_seeds = seeds::accepted_by(&server)?;
    let chosen: Vec<&Seed> = all_seeds.iter().filter(|seed| seed.to_string().contains(&args.only)).collect();
    ensure!(!chosen.is_empty(), "no seed matches {:?}", args.only);

    let mut mutator = Mutator::new(args.seed, &all_seeds);
    let trials: Vec<Trial> = (1..=args.count)
        .map(|number| {
            let seed = mutator.pick_seed(&chosen);
            let is_update = mutator.chance(args.updates) && seed.can_be_updated();
            let (object, description) = mutator.mutate(&seed.object, is_update);
            Trial { number, seed, object, description, is_update }
        })
        .collect();

    let mut totals = Totals::default();
    for batch in trials.chunks(BATCH) {
        for (trial, errors) in batch.iter().zip(admission_errors(batch, &args.kubeseer, &version)?) {
            let verdict = if trial.is_update {
                server.update(&trial.seed.object, &trial.object)?
            } else {
                server.create(&trial.object, !errors.is_empty())?
            };
            let (outcome, is_disagreement) = totals.count(&verdict, !errors.is_empty());
            if is_disagreement || args.verbose {
                print_trial(outcome, trial, &verdict, &errors);
            }
            if let Some(folder) = args.keep.as_deref().filter(|_| is_disagreement) {
                write_trial(folder, trial)?;
            }
        }
    }

    let Totals { found, missed, accepted, false_errors, set_aside } = totals;
    let percent = if missed == 0 { 100.0 } else { 100.0 * found as f64 / (found + missed) as f64 };
    println!("Kubernetes {version}, random seed {}, {} mutations of {} manifests", args.seed, args.count, chosen.len());
    println!("set aside {set_aside} refusals that depend on the state of the cluster");
    println!(
        "found {found} of {} refusals ({percent:.2}%); {false_errors} false errors on {} accepted objects",
        found + missed,
        accepted + false_errors
    );
    Ok(if percent < args.need || false_errors > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

impl Totals {
    /// Returns the outcome's name, and whether it is a disagreement.
    fn count(&mut self, verdict: &Verdict, has_error: bool) -> (&'static str, bool) {
        let (total, outcome) = match (verdict, has_error) {
            (Verdict::Refused(_), true) => (&mut self.found, ("found", false)),
            (Verdict::Refused(_), false) => (&mut self.missed, ("MISSED", true)),
            (Verdict::Accepted, true) => (&mut self.false_errors, ("FALSE ERROR", true)),
            (Verdict::Accepted, false) => (&mut self.accepted, ("accepted", false)),
            (Verdict::DependsOnCluster(_), _) => (&mut self.set_aside, ("set aside", false)),
        };
        *total += 1;
        outcome
    }
}

/// Each trial gets a folder of its own, which makes it a unit of its own.
fn write_trial(root: &Path, trial: &Trial) -> Result<()> {
    let states = [("new", &trial.object), ("old", &trial.seed.object)];
    for (state, object) in &states[..1 + usize::from(trial.is_update)] {
        let folder = root.join(state).join(trial.number.to_string());
        fs::create_dir_all(&folder)?;
        fs::write(folder.join("object.json"), serde_json::to_string_pretty(object)?)?;
    }
    Ok(())
}

/// kubeseer's errors at the admission stage, for each trial of the batch.
fn admission_errors(batch: &[Trial], kubeseer: &Kubeseer, version: &str) -> Result<Vec<Vec<String>>> {
    let mut errors = vec![Vec::new(); batch.len()];
    let cluster = seeds::cluster_file();
    for is_update in [false, true] {
        let folder = TempDir::new()?;
        let mut trials = batch.iter().filter(|trial| trial.is_update == is_update).peekable();
        if trials.peek().is_none() {
            continue;
        }
        trials.try_for_each(|trial| write_trial(folder.path(), trial))?;
        let cluster = cluster.to_string_lossy();
        let mut args = vec!["--kube-version", version, "--cluster", &cluster, "new"];
        args.extend(if is_update { &["--previous", "old"][..] } else { &[] });
        for diagnostic in kubeseer.check(folder.path(), &args)? {
            let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
            let (rule, message, file) =
                (text(&diagnostic["rule"]), text(&diagnostic["message"]), text(&diagnostic["location"]["file"]));
            ensure!(rule != "internal-error", "{file}: {message}");
            let number: Option<usize> = file.split('/').nth(1).and_then(|number| number.parse().ok());
            if let Some(number) =
                number.filter(|_| diagnostic["stage"] == "admission" && diagnostic["severity"] == "error")
            {
                errors[number - batch[0].number].push(format!("{rule} at {}: {message}", text(&diagnostic["path"])));
            }
        }
    }
    Ok(errors)
}

fn print_trial(outcome: &str, trial: &Trial, verdict: &Verdict, errors: &[String]) {
    let action = if trial.is_update { "update of" } else { "from" };
    println!("{outcome} #{} {action} {}: {}", trial.number, trial.seed, shortened(&trial.description));
    if let Verdict::Refused(reason) | Verdict::DependsOnCluster(reason) = verdict {
        println!("    server: {}", shortened(reason));
    }
    errors.iter().for_each(|error| println!("    kubeseer: {}", shortened(error)));
}

fn shortened(text: &str) -> String {
    text.chars().take(400).map(|character| if character == '\n' { ' ' } else { character }).collect()
}
