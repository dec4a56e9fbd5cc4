//! The variables that a container will have.

use k8s_openapi::api::core::v1::Container;

use super::{Config, Index, Key, Lookup};
use crate::model::{At, ConfigKind, Place, at};
use crate::support::{limits, spelling};

/// A variable whose value the files give. Those from Secrets are left out, so that no message can quote one.
#[derive(Clone, Copy)]
pub struct Variable<'a> {
    /// Without the `prefix` of its `envFrom`.
    pub name: &'a str,
    pub value: &'a str,
    pub place: Place<'a>,
}

impl<'a> Index<'a> {
    /// In the order that they are set, so that the last of a name wins. `question` names what `is_wanted` asks.
    pub fn variables(
        &self,
        container: At<'a, Container>,
        question: &str,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Vec<Variable<'a>> {
        let config_map = |name: &str| self.find_object("", "ConfigMap", container.object().namespace(), name).found();
        let maps = container
            .value
            .env_from
            .iter()
            .flatten()
            .take(limits::COMPARED_ENTRIES)
            .filter_map(|it| config_map(&it.config_map_ref.as_ref()?.name));
        let imported = maps.flat_map(|object| self.data_entries(object, question, &is_wanted));
        let written = at!(container.env?).into_iter().flat_map(|list| list.items()).filter(|it| is_wanted(&it.name));
        let written = written.filter_map(|variable| {
            let place = match variable.value.value_from.as_ref().and_then(|it| it.config_map_key_ref.as_ref()) {
                Some(reference) => self.config_entry(config_map(&reference.name)?, "data", &reference.key),
                None => variable.place.key("value"),
            };
            Some((variable.value.name.as_str(), place))
        });
        imported
            .chain(written)
            .filter_map(|(name, place)| Some(Variable { name, value: place.text()?, place }))
            .collect()
    }

    /// Whether `envFrom`, or the kubelet's variables for Services, may set this name.
    pub fn may_import_variable(&self, container: At<'a, Container>, name: &str) -> bool {
        let is_of_service = name.contains("_SERVICE_HOST")
            || name.contains("_SERVICE_PORT")
            || name.ends_with("_PORT") && self.has_service_for(container, name)
            || name.contains("_PORT_") && name.contains("_TCP");
        is_of_service
            || self.imports(container).any(|(prefix, config)| match (name.strip_prefix(prefix), config) {
                (None, _) => false,
                (Some(key), Lookup::Found(config)) => {
                    matches!(self.find_key(&config, key), Key::Present | Key::Unknown)
                }
                (Some(_), _) => true,
            })
    }

    /// The variable of the container that `name` is most likely a slip for, as far as the files give them.
    pub fn closest_variable(&self, container: At<'a, Container>, name: &str) -> Option<String> {
        let mut names: Vec<String> = container.env.iter().flatten().map(|variable| variable.name.clone()).collect();
        for (prefix, config) in self.imports(container) {
            let Some(keys) = config.found().and_then(|config| self.key_list(&config)) else { continue };
            if prefix.is_empty() {
                names.extend(keys.closest(name).map(String::from));
            } else {
                names.extend(keys.names().iter().map(|key| format!("{prefix}{key}")));
            }
        }
        spelling::closest(name, names)
    }

    fn has_service_for(&self, container: At<'a, Container>, variable: &str) -> bool {
        let name = variable.trim_end_matches("_PORT").to_lowercase().replace('_', "-");
        name == "kubernetes" || self.find_object("", "Service", container.object().namespace(), &name).found().is_some()
    }

    fn imports(&self, container: At<'a, Container>) -> impl Iterator<Item = (&'a str, Lookup<'a, Config<'a>>)> {
        container.value.env_from.iter().flatten().filter_map(move |source| {
            let config_map = source.config_map_ref.as_ref().map(|it| (ConfigKind::ConfigMap, &it.name));
            let (kind, name) = config_map.or(source.secret_ref.as_ref().map(|it| (ConfigKind::Secret, &it.name)))?;
            let prefix = source.prefix.as_deref().unwrap_or_default();
            Some((prefix, self.find_config(kind, container.object().namespace(), name)))
        })
    }
}
