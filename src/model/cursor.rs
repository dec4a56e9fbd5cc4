//! A typed value together with the place where it was written.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;

use super::{FieldName, Kind, Object, Place};

/// Reads as the value, through `Deref`. Step into fields with [`at!`] to keep the place.
#[derive(Debug)]
pub struct At<'a, T> {
    pub value: &'a T,
    pub place: Place<'a>,
}

impl<T> Clone for At<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for At<'_, T> {}

impl<T> Deref for At<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value
    }
}

impl<'a, T> From<At<'a, T>> for Place<'a> {
    fn from(at: At<'a, T>) -> Self {
        at.place
    }
}

/// A whole object shows as "Deployment api".
impl<T: Kind> fmt::Display for At<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place.object.fmt(formatter)
    }
}

impl<'a, T> At<'a, T> {
    pub fn object(self) -> &'a Object {
        self.place.object
    }

    /// One step of [`at!`].
    pub fn field<U>(self, name: &'static FieldName, get: impl FnOnce(&'a T) -> &'a U) -> At<'a, U> {
        At { value: get(self.value), place: self.place.field(name) }
    }

    /// One `?` step of [`at!`]. The tree is searched only when the value is there.
    pub fn optional_field<U>(
        self,
        name: &'static FieldName,
        get: impl FnOnce(&'a T) -> &'a Option<U>,
    ) -> Option<At<'a, U>> {
        get(self.value).as_ref().map(|value| At { value, place: self.place.field(name) })
    }
}

impl<'a, T> At<'a, Option<T>> {
    pub fn some(self) -> Option<At<'a, T>> {
        self.value.as_ref().map(|value| At { value, place: self.place })
    }
}

fn items<'a, T>(values: &'a [T], list: Place<'a>) -> impl ExactSizeIterator<Item = At<'a, T>> + Clone {
    values.iter().enumerate().map(move |(index, value)| At { value, place: list.item(index) })
}

impl<'a, T> At<'a, Vec<T>> {
    pub fn item(self, index: usize) -> Option<At<'a, T>> {
        self.value.get(index).map(|value| At { value, place: self.place.item(index) })
    }

    pub fn items(self) -> impl ExactSizeIterator<Item = At<'a, T>> + Clone {
        items(self.value, self.place)
    }
}

impl<'a, T> At<'a, Option<Vec<T>>> {
    pub fn items(self) -> impl ExactSizeIterator<Item = At<'a, T>> + Clone {
        items(self.value.as_deref().unwrap_or_default(), self.place)
    }
}

fn entries<'a, T>(
    values: Option<&'a BTreeMap<String, T>>,
    map: Place<'a>,
) -> impl Iterator<Item = (&'a str, At<'a, T>)> + Clone {
    map.entries().filter_map(move |(key, place)| Some((key, At { value: values?.get(key)?, place })))
}

impl<'a, T> At<'a, BTreeMap<String, T>> {
    /// In the order written.
    pub fn entries(self) -> impl Iterator<Item = (&'a str, At<'a, T>)> + Clone {
        entries(Some(self.value), self.place)
    }

    pub fn entry(self, key: &str) -> Option<At<'a, T>> {
        self.value.get_key_value(key).map(|(key, value)| At { value, place: self.place.key(key) })
    }
}

impl<'a, T> At<'a, Option<BTreeMap<String, T>>> {
    /// In the order written.
    pub fn entries(self) -> impl Iterator<Item = (&'a str, At<'a, T>)> + Clone {
        entries(self.value.as_ref(), self.place)
    }

    pub fn entry(self, key: &str) -> Option<At<'a, T>> {
        self.some()?.entry(key)
    }
}

/// Steps from an [`At`] into its fields, so that the compiler checks the path.
///
/// `at!(hpa.spec.scale_target_ref)` is an `At`. A `?` unwraps an optional field and makes the result an `Option`, as
/// in `at!(container.resources?.limits?)`. An optional field without `?` gives `At<Option<_>>`, whose place can be
/// blamed for being absent.
macro_rules! at {
    ($base:ident . $($steps:tt)+) => { $crate::model::at!(@certain ($base) . $($steps)+) };
    (@name $field:ident) => { &const { $crate::model::FieldName::new(stringify!($field)) } };
    (@certain ($at:expr)) => { $at };
    (@certain ($at:expr) . $field:ident ? $($rest:tt)*) => {
        $crate::model::at!(@optional ($at.optional_field($crate::model::at!(@name $field), |value| &value.$field)) $($rest)*)
    };
    (@certain ($at:expr) . $field:ident $($rest:tt)*) => {
        $crate::model::at!(@certain ($at.field($crate::model::at!(@name $field), |value| &value.$field)) $($rest)*)
    };
    (@optional ($at:expr)) => { $at };
    (@optional ($at:expr) . $field:ident ? $($rest:tt)*) => {
        $crate::model::at!(@optional ($at.and_then(|at| $crate::model::at!(at.$field?))) $($rest)*)
    };
    (@optional ($at:expr) . $field:ident $($rest:tt)*) => {
        $crate::model::at!(@optional ($at.map(|at| $crate::model::at!(at.$field))) $($rest)*)
    };
}
pub(crate) use at;

#[cfg(test)]
mod tests {
    use k8s_openapi::api::core::v1::Service;

    use crate::model::{Object, ObjectId, Origin};
    use crate::yaml::node_of;

    #[test]
    fn a_cursor_knows_its_text_and_path_even_for_an_absent_field() {
        let text = "{apiVersion: v1, kind: Service, spec: {clusterIP: None, ports: [{port: 80}, {port: 443}]}}";
        let object = Object::new(ObjectId { origin: Origin::Live, position: 0 }, node_of(text), None);
        let service = object.typed::<Service>().unwrap();
        let second = at!(service.spec?.ports?).unwrap().items().nth(1).unwrap();
        let places = [
            at!(service.spec?.cluster_ip?).unwrap().place,
            at!(second.port).place,
            at!(second.target_port).place,
            at!(service.spec?.external_ips).unwrap().place,
        ];
        let paths = ["spec.clusterIP", "spec.ports[1].port", "spec.ports[1].targetPort", "spec.externalIPs"];
        assert_eq!(places.map(|place| place.path()), paths);
        assert_eq!(
            places.map(|place| &text[place.span().range()])[..3],
            ["clusterIP: None", "port: 443", "{port: 443}"]
        );
    }
}
