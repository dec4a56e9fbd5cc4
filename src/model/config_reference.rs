//! Every place where a Pod names a ConfigMap or a Secret.

use std::fmt;

use foldhash::HashSet;
use k8s_openapi::api::core::v1::{Container, KeyToPath, Volume};

use super::{At, Controller, Workload, at};

/// Up to this many, a scan of the mounts is faster than building a hash table.
const FEW_VOLUMES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ConfigKind {
    ConfigMap,
    Secret,
}

impl ConfigKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::ConfigMap => "ConfigMap",
            Self::Secret => "Secret",
        }
    }
}

impl fmt::Display for ConfigKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

#[derive(Clone, Copy, Debug)]
pub enum ConfigUse<'a> {
    /// One key, in `env`.
    Variable {
        container: &'a Container,
        key: At<'a, String>,
    },
    /// Every key, in `envFrom`.
    AllVariables {
        container: &'a Container,
    },
    /// Files of a volume: those that `items` lists, else one for each key.
    Files {
        volume: &'a Volume,
        items: Option<At<'a, Vec<KeyToPath>>>,
    },
    /// What a storage driver logs in with.
    StorageLogin,
    RegistryLogin,
}

#[derive(Clone, Copy, Debug)]
pub struct ConfigReference<'a> {
    pub kind: ConfigKind,
    pub name: At<'a, String>,
    pub used_as: ConfigUse<'a>,
    pub is_optional: bool,
}

impl<'a> ConfigReference<'a> {
    /// The keys that it asks for by name.
    pub fn keys(&self) -> impl Iterator<Item = At<'a, String>> + use<'a> {
        let (key, items) = match self.used_as {
            ConfigUse::Variable { key, .. } => (Some(key), None),
            ConfigUse::Files { items, .. } => (None, items),
            _ => (None, None),
        };
        key.into_iter().chain(items.into_iter().flat_map(|items| items.items()).map(|item| at!(item.key)))
    }

    pub fn is_variable(&self) -> bool {
        matches!(self.used_as, ConfigUse::Variable { .. } | ConfigUse::AllVariables { .. })
    }

    /// Whether the Pod cannot start without it. The kubelet skips a registry login that it cannot find.
    pub fn is_required(&self) -> bool {
        !self.is_optional && !matches!(self.used_as, ConfigUse::RegistryLogin)
    }
}

/// "ConfigMap web-config".
impl fmt::Display for ConfigReference<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.kind, self.name.value)
    }
}

impl<'a> Workload<'a> {
    /// Those of its containers in the order that they start, then those of its mounted volumes, then its registry
    /// logins. One object may be named many times.
    pub fn config_references(&self) -> Vec<ConfigReference<'a>> {
        let (mut references, pod) = (References::default(), self.pod);
        self.containers().for_each(|(_, container)| references.add_variables(container));
        self.mounted_volumes().for_each(|volume| references.add_volume(volume));
        for login in at!(pod.image_pull_secrets?).into_iter().flat_map(|list| list.items()) {
            references.add(ConfigKind::Secret, at!(login.name), ConfigUse::RegistryLogin, None);
        }
        references.0
    }

    /// The kubelet sets up only the volumes that some container uses.
    pub fn mounted_volumes(&self) -> impl Iterator<Item = At<'a, Volume>> + use<'a> {
        let pod = self.pod;
        let containers = pod.value.init_containers.iter().flatten().chain(&pod.value.containers);
        let uses = containers.flat_map(used_volumes);
        let has_many = pod.volumes.as_ref().is_some_and(|volumes| volumes.len() > FEW_VOLUMES);
        let (used, workload) = (has_many.then(|| uses.clone().collect::<HashSet<_>>()), *self);
        let is_mounted = move |volume: &At<Volume>| {
            let name = volume.name.as_str();
            used.as_ref().map_or_else(|| uses.clone().any(|it| it == name), |used| used.contains(name))
                && !workload.replaces_with_claim(name)
        };
        at!(pod.volumes?).into_iter().flat_map(|list| list.items()).filter(is_mounted)
    }

    /// Whether a StatefulSet gives each Pod a claim under this volume name, in place of any volume written.
    pub fn replaces_with_claim(&self, volume: &str) -> bool {
        let Controller::StatefulSet(set) = self.controller else { return false };
        set.spec.volume_claim_templates.iter().flatten().any(|claim| claim.metadata.name.as_deref() == Some(volume))
    }
}

fn used_volumes(container: &Container) -> impl Iterator<Item = &str> + Clone {
    let devices = container.volume_devices.iter().flatten().map(|device| device.name.as_str());
    container.volume_mounts.iter().flatten().map(|mount| mount.name.as_str()).chain(devices)
}

#[derive(Default)]
struct References<'a>(Vec<ConfigReference<'a>>);

impl<'a> References<'a> {
    fn add(&mut self, kind: ConfigKind, name: At<'a, String>, used_as: ConfigUse<'a>, optional: Option<bool>) {
        if !name.is_empty() {
            self.0.push(ConfigReference { kind, name, used_as, is_optional: optional == Some(true) });
        }
    }

    fn add_variables(&mut self, container: At<'a, Container>) {
        for source in at!(container.env_from?).into_iter().flat_map(|list| list.items()) {
            let used_as = ConfigUse::AllVariables { container: container.value };
            if let Some(it) = at!(source.config_map_ref?) {
                self.add(ConfigKind::ConfigMap, at!(it.name), used_as, it.optional);
            }
            if let Some(it) = at!(source.secret_ref?) {
                self.add(ConfigKind::Secret, at!(it.name), used_as, it.optional);
            }
        }
        let variable = |key| ConfigUse::Variable { container: container.value, key };
        for source in at!(container.env?).into_iter().flat_map(|list| list.items()).filter_map(|it| at!(it.value_from?))
        {
            if let Some(it) = at!(source.config_map_key_ref?) {
                self.add(ConfigKind::ConfigMap, at!(it.name), variable(at!(it.key)), it.optional);
            }
            if let Some(it) = at!(source.secret_key_ref?) {
                self.add(ConfigKind::Secret, at!(it.name), variable(at!(it.key)), it.optional);
            }
        }
    }

    fn add_volume(&mut self, volume: At<'a, Volume>) {
        let files = |items: Option<At<'a, Vec<KeyToPath>>>| ConfigUse::Files {
            volume: volume.value,
            items: items.filter(|items| !items.is_empty()),
        };
        if let Some(it) = at!(volume.config_map?) {
            self.add(ConfigKind::ConfigMap, at!(it.name), files(at!(it.items?)), it.optional);
        }
        if let Some(it) = at!(volume.secret?)
            && let Some(name) = at!(it.secret_name?)
        {
            self.add(ConfigKind::Secret, name, files(at!(it.items?)), it.optional);
        }
        for source in at!(volume.projected?.sources?).into_iter().flat_map(|list| list.items()) {
            if let Some(it) = at!(source.config_map?) {
                self.add(ConfigKind::ConfigMap, at!(it.name), files(at!(it.items?)), it.optional);
            }
            if let Some(it) = at!(source.secret?) {
                self.add(ConfigKind::Secret, at!(it.name), files(at!(it.items?)), it.optional);
            }
        }
        let login = at!(volume.csi?.node_publish_secret_ref?.name)
            .or_else(|| at!(volume.azure_file?.secret_name))
            .or_else(|| at!(volume.iscsi?.secret_ref?.name))
            .or_else(|| at!(volume.flex_volume?.secret_ref?.name));
        if let Some(name) = login {
            self.add(ConfigKind::Secret, name, ConfigUse::StorageLogin, None);
        }
    }
}
