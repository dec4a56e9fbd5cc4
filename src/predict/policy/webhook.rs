//! One view over mutating and validating webhooks.

use k8s_openapi::api::admissionregistration::v1::{
    MutatingWebhookConfiguration, RuleWithOperations, ServiceReference, ValidatingWebhookConfiguration,
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;

use super::request::Request;
use crate::index::Index;
use crate::model::{At, Kind, Object, Place, at};

const GROUP: &str = MutatingWebhookConfiguration::GROUP;

pub struct Webhook<'a> {
    pub name: &'a str,
    pub service: Option<At<'a, ServiceReference>>,
    pub rules: At<'a, Option<Vec<RuleWithOperations>>>,
    /// `failurePolicy`, unless it is `Ignore`.
    pub fails_closed: Option<Place<'a>>,
    namespaces: Option<&'a LabelSelector>,
    objects: Option<&'a LabelSelector>,
    has_conditions: bool,
}

impl<'a> Webhook<'a> {
    pub fn all_of(configuration: &'a Object) -> Vec<Self> {
        macro_rules! read {
            ($kind:ty) => {
                configuration.typed::<$kind>().into_iter().flat_map(|it| at!(it.webhooks).items()).map(|it| Self {
                    name: &it.value.name,
                    service: at!(it.client_config.service?),
                    rules: at!(it.rules),
                    fails_closed: (it.failure_policy.as_deref() != Some("Ignore"))
                        .then(|| at!(it.failure_policy).place),
                    namespaces: it.value.namespace_selector.as_ref(),
                    objects: it.value.object_selector.as_ref(),
                    has_conditions: it.match_conditions.as_ref().is_some_and(|all| !all.is_empty()),
                })
            };
        }
        read!(MutatingWebhookConfiguration).chain(read!(ValidatingWebhookConfiguration)).collect()
    }

    /// Those of the unit and of the cluster.
    pub fn all(unit: &Index<'a>) -> impl Iterator<Item = Self> {
        let kinds = [MutatingWebhookConfiguration::KIND, ValidatingWebhookConfiguration::KIND];
        kinds.into_iter().flat_map(|kind| unit.all_objects(GROUP, kind)).flat_map(Self::all_of)
    }

    /// `None` when the files do not tell.
    pub fn intercepts(&self, request: &Request, unit: &Index) -> Option<bool> {
        if !self.rules.iter().flatten().any(|rule| request.matches_rule(rule)) {
            return Some(false);
        }
        request
            .is_selected(self.namespaces, self.objects, unit)
            .filter(|&is_selected| !is_selected || !self.has_conditions)
    }
}

/// A mutating webhook or policy that may change the object before it is validated.
pub fn mutator<'a>(request: &Request, unit: &Index<'a>) -> Option<&'a Object> {
    let may_change =
        |it: &&Object| Webhook::all_of(it).iter().any(|hook| hook.intercepts(request, unit) != Some(false));
    let webhook = unit.all_objects(GROUP, MutatingWebhookConfiguration::KIND).find(may_change);
    webhook.or_else(|| unit.all_objects(GROUP, "MutatingAdmissionPolicyBinding").next())
}

pub fn mutator_of<'a>(object: &Object, unit: &Index<'a>) -> Option<&'a Object> {
    mutator(&Request::of(unit.object(object.id), unit)?, unit)
}
