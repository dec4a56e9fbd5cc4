//! The files that the kubelet writes into a volume.

use std::sync::Arc;

use k8s_openapi::api::core::v1::Volume;

use super::path;
use crate::index::{Config, Index, Key, KeyList};
use crate::model::{At, ConfigKind, Object, Place};
use crate::support::spelling;

const DEFAULT_MODE: i64 = 0o644;

/// Every file of a volume.
#[derive(Default)]
pub struct Content<'a> {
    groups: Vec<Group<'a>>,
    /// Where the files are listed.
    pub places: Vec<Place<'a>>,
}

/// Files with one source and one mode: all keys of an object, or one item.
struct Group<'a> {
    paths: Arc<KeyList>,
    mode: Option<i64>,
    source: Option<&'a Object>,
    /// The key of an item. Otherwise a file is named as its key is.
    key: Option<&'a str>,
}

#[derive(Clone)]
pub struct File<'a> {
    /// `None` where the kubelet chooses it, as for a token.
    pub mode: Option<i64>,
    /// The ConfigMap or Secret that holds its text, if that is at hand.
    pub source: Option<&'a Object>,
    pub key: String,
    /// No item lists it.
    pub is_of_whole_object: bool,
}

/// Of a ConfigMap, a Secret, the downward API or a projection of them: read-only, and filled by the kubelet.
pub fn is_config(volume: &Volume) -> bool {
    volume.config_map.is_some()
        || volume.secret.is_some()
        || volume.projected.is_some()
        || volume.downward_api.is_some()
}

/// The mode that every file of a ConfigMap's or a Secret's volume is given, and where.
pub fn mode_of_all(volume: At<'_, Volume>) -> Option<(i64, Place<'_>)> {
    let source = ["configMap", "secret"].into_iter().map(|kind| volume.place.key(kind)).find(|place| place.exists())?;
    let default = source.key("defaultMode");
    let written = |item: Place<'_>| mode(item.key("mode")).or(mode(default));
    let Some(first) = source.key("items").items().next() else { return Some((mode(default)?, default)) };
    let place = if first.key("mode").exists() { first.key("mode") } else { default };
    source.key("items").items().all(|item| written(item) == written(first)).then_some((written(first)?, place))
}

impl<'a> Content<'a> {
    /// `None` unless every file is known.
    pub fn of(volume: At<'a, Volume>, unit: &Index<'a>) -> Option<Self> {
        let (volume, mut content) = (volume.place, Self::default());
        let projected = volume.key("projected");
        for (kind, source) in projected.key("sources").items().chain([volume]).flat_map(Place::entries) {
            let default_mode = mode(if projected.exists() { projected } else { source }.key("defaultMode"));
            let default_mode = default_mode.or(Some(DEFAULT_MODE));
            match kind {
                "name" | "projected" => {}
                "configMap" => content.add_keys(ConfigKind::ConfigMap, source, default_mode, unit)?,
                "secret" => content.add_keys(ConfigKind::Secret, source, default_mode, unit)?,
                "downwardAPI" => content.add_items(source, default_mode, None),
                "serviceAccountToken" | "clusterTrustBundle" => content.add_items(source, None, None),
                _ => return None,
            }
        }
        Some(content)
    }

    fn add_keys(&mut self, kind: ConfigKind, source: Place<'a>, mode: Option<i64>, unit: &Index<'a>) -> Option<()> {
        let name = source.key("secretName").text().or(source.key("name").text());
        let config = name.and_then(|name| unit.find_config(kind, source.object.namespace(), name).found());
        let object = if let Some(Config::Written(object)) = config { Some(object) } else { None };
        if source.key("items").items().len() > 0 {
            self.add_items(source, mode, object);
            return Some(());
        }
        let config = config?;
        let paths = unit.key_list(&config).filter(|keys| !keys.names().is_empty())?;
        // No key has a slash, so this is absent unless some controller adds keys that the files do not list.
        if unit.find_key(&config, "/") != Key::Absent {
            return None;
        }
        self.groups.push(Group { paths, mode, source: object, key: None });
        self.places.extend(config.keys_place());
        Some(())
    }

    fn add_items(&mut self, source: Place<'a>, default_mode: Option<i64>, object: Option<&'a Object>) {
        let items = source.key("items");
        for item in items.items().chain([source]) {
            let Some(written) = item.key("path").text() else { continue };
            self.groups.push(Group {
                paths: Arc::new(KeyList::new([path::clean(written).trim_start_matches('/')])),
                mode: mode(item.key("mode")).or(default_mode),
                source: object,
                key: item.key("key").text(),
            });
        }
        self.places.push(if items.exists() { items } else { source });
    }

    /// Of two with one path, the later one is written.
    pub fn file(&self, path: &str) -> Option<File<'a>> {
        let group = self.groups.iter().rfind(|group| group.paths.contains(path))?;
        Some(File {
            mode: group.mode,
            source: group.source,
            key: group.key.unwrap_or(path).into(),
            is_of_whole_object: group.key.is_none(),
        })
    }

    /// As a file, or as a directory with files in it.
    pub fn has(&self, path: &str) -> bool {
        let directory = format!("{path}/");
        self.groups.iter().any(|group| group.paths.contains(path) || group.paths.has_start(&directory))
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.groups.iter().flat_map(|group| group.paths.names()).map(|path| path.as_str())
    }

    pub fn closest(&self, path: &str) -> Option<&str> {
        spelling::closest(path, self.groups.iter().filter_map(|group| group.paths.closest(path)))
    }
}

fn mode(place: Place) -> Option<i64> {
    place.node()?.as_int()
}
