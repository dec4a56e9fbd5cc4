//! Compares kubeseer with a real controller manager and scheduler, on generated clusters with stand-in Nodes.

mod generate;
mod live;
mod tally;
mod workloads;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value, json};
use tempfile::TempDir;

use self::generate::Cluster;
use self::live::{Live, Stuck};
use self::tally::Tally;
use crate::kubeseer::Kubeseer;
use crate::plane::PlaneArgs;

/// Clusters share a server, apart by namespace and Node label. Every Pod is held against every Node, so few do.
const CLUSTERS_PER_SERVER: usize = 125;

#[derive(clap::Args)]
pub struct ClustersArgs {
    /// The same seed gives the same clusters
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many clusters to generate
    #[arg(long, default_value_t = 500)]
    count: usize,
    /// Keep each cluster's files, and what got stuck, in this folder
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    #[command(flatten)]
    plane: PlaneArgs,
    #[command(flatten)]
    kubeseer: Kubeseer,
}

pub fn run(args: &ClustersArgs) -> Result<ExitCode> {
    let scratch = TempDir::new()?;
    let root = args.keep.as_deref().unwrap_or(scratch.path());
    let mut random = fastrand::Rng::with_seed(args.seed);
    let clusters: Vec<_> =
        (0..args.count).map(|number| Cluster::generate(format!("c{number}"), random.fork())).collect();
    let mut tally = Tally::default();
    for batch in clusters.chunks(CLUSTERS_PER_SERVER) {
        let live = Live::start(&args.plane)?;
        live.prepare(batch)?;
        let first: Vec<_> =
            batch.iter().map(|cluster| Apply { cluster, objects: &cluster.app, previous: None }).collect();
        let stuck = compare(&first, &live, root, args, &mut tally)?;
        // Where all went well, a rollout follows, judged from a dump that holds the workloads' own Pods.
        let healthy = batch.iter().filter(|cluster| !stuck.contains_key(&cluster.name));
        let second = healthy.map(|cluster| Apply { cluster, objects: &cluster.update, previous: Some(&cluster.app) });
        compare(&second.collect::<Vec<_>>(), &live, root, args, &mut tally)?;
    }
    println!("{} clusters: {tally}", args.count);
    Ok(if tally.holds() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

struct Apply<'a> {
    cluster: &'a Cluster,
    objects: &'a [Value],
    previous: Option<&'a [Value]>,
}

fn compare(applies: &[Apply], live: &Live, root: &Path, args: &ClustersArgs, tally: &mut Tally) -> Result<Stuck> {
    let mut dumps = live.dump()?;
    let stuck = live.apply(applies.iter().flat_map(|apply| apply.objects))?;
    for Apply { cluster, objects, previous } in applies {
        let label = format!("{}-{}", cluster.name, if previous.is_some() { "update" } else { "first" });
        let folder = root.join(&label);
        let dump =
            json!({"apiVersion": "v1", "kind": "List", "items": dumps.remove(&cluster.name).unwrap_or_default()});
        let stuck = stuck.get(&cluster.name).cloned().unwrap_or_default();
        write_objects(&folder.join("app"), objects)?;
        fs::write(folder.join("cluster.yaml"), serde_yaml::to_string(&dump)?)?;
        fs::write(folder.join("stuck.json"), serde_json::to_string_pretty(&stuck)?)?;
        let mut flags = vec!["--kube-version", &live.version, "--complete", "--cluster", "cluster.yaml", "app"];
        if let Some(previous) = previous {
            write_objects(&folder.join("before"), previous)?;
            flags.extend(["--previous", "before"]);
        }

        tally.add(&label, objects.len(), &stuck, &args.kubeseer.check(&folder, &flags)?, previous.is_some());
    }
    Ok(stuck)
}

/// One file for each, named after it, so that a finding's places say which workloads it is about.
fn write_objects(folder: &Path, objects: &[Value]) -> Result<()> {
    fs::create_dir_all(folder)?;
    for object in objects {
        fs::write(folder.join(format!("{}.yaml", name_of(object))), serde_yaml::to_string(object)?)?;
    }
    Ok(())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn name_of(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}
