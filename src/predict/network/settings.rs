//! The texts that tell a program where to listen and whom to call.

use std::sync::Arc;

use foldhash::HashMap;
use k8s_openapi::api::core::v1::ConfigMap;

use crate::index::{Index, MANY_KEYS};
use crate::model::{At, Place, Workload, at};

/// A variable whose name ends like this holds an address, even as a bare word.
const ADDRESS_VARIABLES: [&str; 7] = ["HOST", "HOSTNAME", "ADDR", "ADDRESS", "SERVER", "ENDPOINT", "URL"];

#[derive(Clone, Copy, Debug)]
pub struct Setting<'a> {
    /// The variable or the ConfigMap's key; empty for an argument.
    pub name: &'a str,
    pub text: &'a str,
    pub place: Place<'a>,
    /// A mounted file, or a key of a ConfigMap that is read whole: the program may use only a part of it.
    pub is_bulk: bool,
}

/// What a setting has to have for a search to read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Clue {
    Number(i32),
    AnyNumber,
    /// A dot or a colon, or a name that promises an address.
    Address,
}

impl Setting<'_> {
    pub(super) fn is_address(&self) -> bool {
        ADDRESS_VARIABLES.iter().any(|end| self.name.ends_with(end))
    }

    fn clues(&self) -> impl Iterator<Item = Clue> {
        let address = (self.is_address() || self.text.contains(['.', ':'])).then_some(Clue::Address);
        numbers_in(self.text).flat_map(|number| [Clue::Number(number), Clue::AnyNumber]).chain(address)
    }
}

pub(super) fn numbers_in(text: &str) -> impl Iterator<Item = i32> {
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok())
}

/// Commands, arguments, variables and the ConfigMaps behind them, of all containers. Those without the clue may be
/// left out, since many workloads may read one large ConfigMap.
pub fn settings<'a, 'u: 'a>(unit: &Index<'u>, workload: &Workload<'a>, clue: Clue) -> Vec<Setting<'a>> {
    let setting = |name, text: At<'a, String>| Setting { name, text: text.value, place: text.place, is_bulk: false };
    let config_map = |name: &str| unit.find::<ConfigMap>(workload.object.namespace(), name).found();
    let read_whole = |name: &str| config_map(name).map(|found| entries_with(unit, found, clue)).unwrap_or_default();
    let mut settings = Vec::new();
    for (_, container) in workload.containers() {
        let words = at!(container.command).items().chain(at!(container.args).items());
        settings.extend(words.map(|word| setting("", word)));
        for variable in at!(container.env).items() {
            let referenced = || {
                let reference = variable.value.value_from.as_ref()?.config_map_key_ref.as_ref()?;
                let found = config_map(&reference.name)?;
                let value = found.value.data.as_ref()?.get(&reference.key)?;
                Some(At { value, place: unit.config_entry(found.object(), "data", &reference.key) })
            };
            settings.extend(at!(variable.value?).or_else(referenced).map(|text| setting(&variable.value.name, text)));
        }
        for source in container.env_from.iter().flatten().filter_map(|source| source.config_map_ref.as_ref()) {
            settings.extend(read_whole(&source.name));
        }
    }
    for source in workload.pod.volumes.iter().flatten().filter_map(|volume| volume.config_map.as_ref()) {
        settings.extend(read_whole(&source.name));
    }
    settings
}

fn entries_with<'a>(unit: &Index, config_map: At<'a, ConfigMap>, clue: Clue) -> Vec<Setting<'a>> {
    let Some(data) = at!(config_map.data?) else { return Vec::new() };
    let setting_at = |position| {
        let (name, place) = data.place.entry_at(position)?;
        Some(Setting { name, text: data.value.get(name)?, place, is_bulk: true })
    };
    let positions = 0..data.place.node().map_or(0, |node| node.entries().len());
    if positions.len() <= MANY_KEYS {
        return positions.filter_map(setting_at).collect();
    }
    let by_clue = unit.remember_for_all(format_args!("clues in {:?}", config_map.object().id), || {
        let mut by_clue: HashMap<Clue, Vec<usize>> = HashMap::default();
        for position in positions {
            for clue in setting_at(position).iter().flat_map(Setting::clues) {
                by_clue.entry(clue).or_default().push(position);
            }
        }
        by_clue.values_mut().for_each(Vec::dedup);
        Arc::new(by_clue)
    });
    by_clue.get(&clue).into_iter().flatten().copied().filter_map(setting_at).collect()
}
