//! A container's mounts, and the files that the kubelet writes into their volumes.

use std::sync::Arc;

use k8s_openapi::api::core::v1::{Container, Volume, VolumeMount};

use crate::index::{Config, Key, KeyList};
use crate::model::{ConfigKind, Place};
use crate::rules::prelude::*;
use crate::support::spelling;

const DEFAULT_MODE: i64 = 0o644;

#[derive(Clone, Copy)]
pub struct Mount<'a> {
    pub spec: At<'a, VolumeMount>,
    pub volume: At<'a, Volume>,
}

/// Every file of a volume.
#[derive(Default)]
pub struct Content<'a> {
    /// The paths of files, with their mode.
    files: Vec<(Arc<KeyList>, i64)>,
    /// Where the files are listed.
    pub places: Vec<Place<'a>>,
}

impl<'a> Mount<'a> {
    /// Those of ConfigMaps, Secrets, the downward API and projections of them: read-only, and filled by the kubelet.
    pub fn of_config(workload: &Workload<'a>, container: At<'a, Container>) -> impl Iterator<Item = Self> + use<'a> {
        let (workload, pod) = (*workload, workload.pod);
        at!(container.volume_mounts?).into_iter().flat_map(|list| list.items()).filter_map(move |spec| {
            let volumes = at!(pod.volumes?)?;
            let position = volumes.iter().position(|volume| volume.name == spec.name)?;
            let volume = &volumes.value[position];
            let is_config = volume.config_map.is_some()
                || volume.secret.is_some()
                || volume.projected.is_some()
                || volume.downward_api.is_some();
            (is_config && !workload.replaces_with_claim(&spec.name))
                .then(|| Self { spec, volume: At { value: volume, place: volumes.place.item(position) } })
        })
    }

    pub fn path(&self) -> &'a str {
        self.spec.value.mount_path.trim_end_matches('/')
    }

    pub fn sub_path(&self) -> Option<&'a str> {
        sub_path(self.spec.value)
    }

    pub fn is_whole(&self) -> bool {
        self.sub_path().is_none() && self.spec.sub_path_expr.as_deref().is_none_or(str::is_empty)
    }

    /// The part of `path` below this mount.
    pub fn holds<'p>(&self, path: &'p str) -> Option<&'p str> {
        path.strip_prefix(self.path())?.strip_prefix('/')
    }

    /// `None` unless every file is known.
    pub fn content(&self, unit: &Index<'a>) -> Option<Content<'a>> {
        let (volume, mut content) = (self.volume.place, Content::default());
        let projected = volume.key("projected");
        for (kind, source) in projected.key("sources").items().chain([volume]).flat_map(Place::entries) {
            let default_mode = mode(if projected.exists() { projected } else { source }.key("defaultMode"));
            let kind = match kind {
                "name" | "projected" => continue,
                "configMap" => Some(ConfigKind::ConfigMap),
                "secret" => Some(ConfigKind::Secret),
                "downwardAPI" | "serviceAccountToken" | "clusterTrustBundle" => None,
                _ => return None,
            };
            content.add(kind, source, default_mode.unwrap_or(DEFAULT_MODE), unit)?;
        }
        Some(content)
    }
}

impl<'a> Content<'a> {
    fn add(&mut self, kind: Option<ConfigKind>, source: Place<'a>, default_mode: i64, unit: &Index<'a>) -> Option<()> {
        let items = source.key("items");
        match kind {
            Some(kind) if items.items().len() == 0 => {
                let name = source.key("secretName").text().or(source.key("name").text())?;
                let config: Config = unit.find_config(kind, source.object.namespace(), name).found()?;
                // No key has a slash, so this is absent unless some controller adds keys that the files do not list.
                let keys = unit.key_list(&config).filter(|keys| !keys.names().is_empty())?;
                if unit.find_key(&config, "/") != Key::Absent {
                    return None;
                }
                self.files.push((keys, default_mode));
                self.places.extend(config.keys_place());
            }
            _ => {
                self.files.extend(items.items().chain([source]).filter_map(|item| {
                    let path = item.key("path").text()?.trim_start_matches("./");
                    Some((Arc::new(KeyList::new([path])), mode(item.key("mode")).unwrap_or(default_mode)))
                }));
                self.places.push(if items.exists() { items } else { source });
            }
        }
        Some(())
    }

    /// `None` unless it is a file.
    pub fn mode_of(&self, path: &str) -> Option<i64> {
        self.files.iter().find(|(paths, _)| paths.contains(path)).map(|(_, mode)| *mode)
    }

    /// As a file, or as a directory with files in it.
    pub fn has(&self, path: &str) -> bool {
        let directory = format!("{path}/");
        self.files.iter().any(|(paths, _)| paths.contains(path) || paths.has_start(&directory))
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.iter().flat_map(|(paths, _)| paths.names()).map(|path| path.as_str())
    }

    pub fn closest(&self, path: &str) -> Option<&str> {
        spelling::closest(path, self.files.iter().filter_map(|(paths, _)| paths.closest(path)))
    }
}

pub fn sub_path(mount: &VolumeMount) -> Option<&str> {
    let path = mount.sub_path.as_deref()?.trim_start_matches("./").trim_end_matches('/');
    (!path.is_empty() && path != ".").then_some(path)
}

fn mode(place: Place) -> Option<i64> {
    place.node()?.as_int()
}
