//! Nodes described in a few lines, for those who have no dump of their cluster.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::schema::quantity::Amount;

/// Three times what Kubernetes supports, and what the largest managed clusters reach.
const MOST_NODES: u32 = 15_000;

/// Identical Nodes.
#[derive(Clone, Debug, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct NodePool {
    #[serde(default)]
    pub(crate) name: String,
    pub(crate) count: NodeCount,
    /// Of each Node.
    pub(crate) allocatable: BTreeMap<String, PoolAmount>,
    #[serde(default)]
    pub(crate) labels: BTreeMap<String, String>,
    #[serde(default)]
    pub(crate) taints: Vec<PoolTaint>,
    /// The Nodes are dealt out over these in turn.
    #[serde(default)]
    pub(crate) zones: Vec<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(try_from = "WrittenCount")]
pub struct NodeCount {
    pub min: u32,
    pub max: u32,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "count must be a number of Nodes, or have `min` and `max`")]
enum WrittenCount {
    Fixed(u32),
    Range { min: u32, max: u32 },
}

impl TryFrom<WrittenCount> for NodeCount {
    type Error = String;

    fn try_from(written: WrittenCount) -> Result<Self, String> {
        match written {
            WrittenCount::Fixed(count) => Self::try_from(WrittenCount::Range { min: count, max: count }),
            WrittenCount::Range { min, max } if min > max => Err(format!("count has min {min} above max {max}")),
            WrittenCount::Range { max, .. } if max > MOST_NODES => {
                Err(format!("a pool has at most {MOST_NODES} Nodes"))
            }
            WrittenCount::Range { min, max } => Ok(Self { min, max }),
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(try_from = "serde_json::Value")]
pub struct PoolAmount(pub Amount);

impl TryFrom<serde_json::Value> for PoolAmount {
    type Error = String;

    fn try_from(value: serde_json::Value) -> Result<Self, String> {
        let amount = value.as_str().map_or_else(|| Amount::parse(&value.to_string()), Amount::parse);
        let amount = amount.filter(|amount| *amount >= Amount::ZERO);
        amount.map(Self).ok_or_else(|| format!("{value} is no quantity such as 4, 3920m or 14Gi"))
    }
}

#[derive(Clone, Debug, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct PoolTaint {
    pub key: String,
    #[serde(default)]
    pub value: String,
    pub effect: TaintEffect,
}

#[derive(Clone, Debug, Deserialize, PartialEq)]
#[serde(try_from = "String")]
pub struct TaintEffect(pub String);

impl TryFrom<String> for TaintEffect {
    type Error = String;

    fn try_from(effect: String) -> Result<Self, String> {
        match effect.as_str() {
            "NoSchedule" | "PreferNoSchedule" | "NoExecute" => Ok(Self(effect)),
            _ => Err(format!("the effect `{effect}` is not NoSchedule, PreferNoSchedule or NoExecute")),
        }
    }
}
