//! The texts that tell a program where to listen and whom to call.

use k8s_openapi::api::core::v1::ConfigMap;

use crate::index::Index;
use crate::model::{At, Place, Workload, at};

#[derive(Clone, Copy, Debug)]
pub struct Setting<'a> {
    /// The variable or the ConfigMap's key; empty for an argument.
    pub name: &'a str,
    pub text: &'a str,
    pub place: Place<'a>,
    /// A mounted file, or a key of a ConfigMap that is read whole: the program may use only a part of it.
    pub is_bulk: bool,
}

/// Commands, arguments, variables and the ConfigMaps behind them, of all containers.
pub fn settings<'a, 'u: 'a>(unit: &Index<'u>, workload: &Workload<'a>) -> Vec<Setting<'a>> {
    let setting = |name, text: At<'a, String>, is_bulk| Setting { name, text: text.value, place: text.place, is_bulk };
    let data = |name: &str| {
        let config_map = unit.find::<ConfigMap>(workload.object.namespace(), name).found()?;
        at!(config_map.data?)
    };
    let all_keys = |name: &str| data(name).into_iter().flat_map(|data| data.entries());
    let mut settings = Vec::new();
    for (_, container) in workload.containers() {
        let words = at!(container.command).items().chain(at!(container.args).items());
        settings.extend(words.map(|word| setting("", word, false)));
        for variable in at!(container.env).items() {
            let reference = at!(variable.value_from?.config_map_key_ref?);
            let text = at!(variable.value?).or_else(|| data(&reference?.name)?.entry(&reference?.key));
            settings.extend(text.map(|text| setting(&variable.value.name, text, false)));
        }
        for source in container.env_from.iter().flatten().filter_map(|source| source.config_map_ref.as_ref()) {
            settings.extend(all_keys(&source.name).map(|(key, text)| setting(key, text, true)));
        }
    }
    for source in workload.pod.volumes.iter().flatten().filter_map(|volume| volume.config_map.as_ref()) {
        settings.extend(all_keys(&source.name).map(|(key, text)| setting(key, text, true)));
    }
    settings
}
