//! Requests and limits, each with the place that it came from.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::ResourceRequirements;
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

use crate::model::{At, Place, at};
use crate::schema::quantity::Amount;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Request,
    Limit,
}

impl Side {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Request => "request",
            Self::Limit => "limit",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provenance {
    Written,
    /// A request that copies the limit written beside it.
    Limit,
    LimitRange,
}

/// One request or limit.
#[derive(Clone, Copy, Debug)]
pub struct Setting<'a> {
    pub resource: &'a str,
    pub side: Side,
    /// `None` for a placeholder, or other text that is no quantity.
    pub amount: Option<Amount>,
    /// Where the value is written, which may be in a LimitRange.
    pub place: Place<'a>,
    pub provenance: Provenance,
}

#[derive(Clone, Debug, Default)]
pub struct Resources<'a>(Vec<Setting<'a>>);

impl<'a> Resources<'a> {
    pub(super) fn written(requirements: Option<At<'a, ResourceRequirements>>) -> Self {
        let mut resources = Self::default();
        if let Some(requirements) = requirements {
            resources.fill(Side::Request, at!(requirements.requests), Provenance::Written);
            resources.fill(Side::Limit, at!(requirements.limits), Provenance::Written);
        }
        resources
    }

    /// Adds the values for which there is none yet.
    pub(super) fn fill(
        &mut self,
        side: Side,
        values: At<'a, Option<BTreeMap<String, Quantity>>>,
        provenance: Provenance,
    ) {
        for (resource, value) in values.entries() {
            if self.get(side, resource).is_none() {
                self.0.push(Setting { resource, side, amount: Amount::of(&value), place: value.place, provenance });
            }
        }
    }

    /// Gives each limit that has no request one of the same size.
    pub(super) fn request_limits(&mut self, applies: impl Fn(&str) -> bool) {
        for index in 0..self.0.len() {
            let limit = self.0[index];
            if limit.side == Side::Limit && self.request(limit.resource).is_none() && applies(limit.resource) {
                self.0.push(Setting { side: Side::Request, provenance: Provenance::Limit, ..limit });
            }
        }
    }

    pub fn get(&self, side: Side, resource: &str) -> Option<&Setting<'a>> {
        self.0.iter().find(|setting| setting.side == side && setting.resource == resource)
    }

    pub fn request(&self, resource: &str) -> Option<&Setting<'a>> {
        self.get(Side::Request, resource)
    }

    pub fn limit(&self, resource: &str) -> Option<&Setting<'a>> {
        self.get(Side::Limit, resource)
    }

    /// Zero when it is unset or unknown.
    pub fn amount(&self, side: Side, resource: &str) -> Amount {
        self.get(side, resource).and_then(|setting| setting.amount).unwrap_or_default().max(Amount::ZERO)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Setting<'a>> + Clone {
        self.0.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
