//! The arguments that say what to read, shared by the commands that analyse manifests.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::config::{self, Options};
use crate::render::kustomize::Restrictor;
use crate::schema::KubeVersion;
use crate::source::{FileSystem, FileTree, Sources};
use crate::support::Error;

const HELM: &str = "Helm";

#[derive(clap::Args)]
pub struct Inputs {
    /// Files and folders; `-` reads standard input [default: .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    /// These files, with --cluster, are all there is: what is absent is an error
    #[arg(long)]
    complete: bool,

    /// Objects that already exist, as `kubectl get -o yaml` prints them; may be repeated
    #[arg(long, value_name = "FILE")]
    cluster: Vec<PathBuf>,

    /// The manifests as they were last applied, to check the change as well
    #[arg(long, value_name = "DIR")]
    previous: Option<PathBuf>,

    /// The namespace of objects that name none
    #[arg(short, long, value_name = "NAME")]
    namespace: Option<String>,

    /// Check that the Roles and bindings at hand let this user apply each object
    #[arg(long = "as", value_name = "USER")]
    user: Option<String>,

    /// A group of that user; may be repeated
    #[arg(long = "as-group", value_name = "GROUP", requires = "user")]
    groups: Vec<String>,

    /// The version of the cluster, 1.31 to 1.37 [default: the newest]
    #[arg(long, value_name = "VERSION")]
    kube_version: Option<KubeVersion>,

    /// The configuration [default: the nearest .kubeseer.yaml at or above the working directory]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Read no configuration
    #[arg(long, conflicts_with = "config")]
    no_config: bool,

    /// Which files a kustomization may read [default: LoadRestrictionsRootOnly]
    #[arg(long, value_enum, value_name = "RESTRICTOR")]
    load_restrictor: Option<Restrictor>,

    /// A values file for the charts; may be repeated
    #[arg(long, value_name = "FILE", help_heading = HELM)]
    values: Vec<PathBuf>,

    /// A value for the charts, as `helm --set` takes it; may be repeated
    #[arg(long, value_name = "KEY=VALUE", help_heading = HELM)]
    set: Vec<String>,

    /// The name of the release of a chart that nothing installs [default: release]
    #[arg(long, value_name = "NAME", help_heading = HELM)]
    release: Option<String>,

    /// A folder of charts, as NAME-VERSION or NAME-VERSION.tgz, looked at before the cache; may be repeated
    #[arg(long, value_name = "DIR", help_heading = HELM)]
    charts: Vec<PathBuf>,

    /// How long one chart may take to render [default: 30]
    #[arg(long, value_name = "SECONDS", help_heading = HELM)]
    helm_timeout: Option<u32>,

    /// Leave charts unrendered, and so partly checked
    #[arg(long, conflicts_with_all = ["values", "set"], help_heading = HELM)]
    no_helm: bool,
}

impl Inputs {
    /// What the configuration in `filesystem` says, with the arguments on top.
    pub fn options_in(&self, filesystem: &dyn FileSystem) -> Result<Options, Error> {
        self.options_at(filesystem, &Options::default().absolute_working_directory()?)
    }

    /// The same for a run in the absolute folder `here`.
    pub fn options_at(&self, filesystem: &dyn FileSystem, here: &Path) -> Result<Options, Error> {
        let sources = Sources::default();
        let tree = FileTree::new(&sources, filesystem, here);
        let path = match &self.config {
            Some(path) => Some(tree.absolute(path)),
            None if self.no_config => None,
            None => config::file::find(&tree),
        };
        let mut options = path.map(|path| config::file::read(&path, &tree)).transpose()?.unwrap_or_default();
        options.paths = self.paths.clone();
        options.cache = config::users_cache();
        options.complete |= self.complete;
        options.cluster.extend_from_slice(&self.cluster);
        options.previous = self.previous.clone();
        options.namespace = self.namespace.clone().or(options.namespace);
        options.user = self.user.clone();
        options.groups = self.groups.clone();
        options.kube_version = self.kube_version.unwrap_or(options.kube_version);
        options.lifts_load_restrictor =
            self.load_restrictor.map_or(options.lifts_load_restrictor, |it| it == Restrictor::None);
        options.helm.is_disabled |= self.no_helm;
        options.helm.values.extend_from_slice(&self.values);
        options.helm.set.extend_from_slice(&self.set);
        options.helm.release = self.release.clone();
        options.helm.charts.splice(0..0, self.charts.iter().cloned());
        options.helm.timeout = self.helm_timeout.map(|seconds| Duration::from_secs(seconds.into()));
        Ok(options)
    }
}
