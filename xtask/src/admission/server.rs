//! Asks the API server for its verdict, with the requests that kubectl would send.

use std::collections::HashMap;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value, json};

use super::seeds::Seed;
use crate::client::{Client, Reply};

const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/// Refusals that come from what else is in the cluster, or from how it is set up, and not from the object.
const OF_THE_CLUSTER: [&str; 14] = [
    "no PriorityClass with name",
    "priority admission controller computed",
    "pod rejected: RuntimeClass",
    "Pod's Overhead doesn't match",
    "error looking up service account",
    "is already allocated",
    "is not in the valid range. The range of valid IPs",
    "does not match the current range",
    "not configured on this cluster",
    "cluster is not configured",
    "only dynamically provisioned pvc can be resized",
    "is already marked as default",
    "the object has been modified",
    "Precondition failed",
];

pub enum Verdict {
    Accepted,
    Refused(String),
    DependsOnCluster(String),
}

impl Verdict {
    fn of(reply: &Reply) -> Self {
        let message = reply.message().to_owned();
        // The server looks for an object of the same name only after all its checks.
        if reply.is_success() || reply.body["reason"] == "AlreadyExists" {
            Self::Accepted
        } else if reply.status == 404 || OF_THE_CLUSTER.iter().any(|words| message.contains(words)) {
            Self::DependsOnCluster(message)
        } else {
            Self::Refused(message)
        }
    }
}

struct Resource {
    plural: String,
    is_namespaced: bool,
}

pub struct Server<'a> {
    client: &'a Client,
    /// By `apiVersion` and kind.
    resources: HashMap<(String, String), Resource>,
}

impl<'a> Server<'a> {
    /// Creates the CRDs among `definitions`, and all of `existing`.
    pub fn new(client: &'a Client, definitions: &[Seed], existing: &[Seed]) -> Result<Self> {
        let is_definition = |seed: &&Seed| seed.object["kind"] == "CustomResourceDefinition";
        let definitions: Vec<_> = definitions.iter().chain(existing).filter(is_definition).collect();
        for seed in &definitions {
            client.send("POST", DEFINITIONS, &seed.object)?.accepted().with_context(|| format!("creating {seed}"))?;
        }
        let mut server = Self { client, resources: HashMap::new() };
        for attempt in 0.. {
            server.discover()?;
            let is_served =
                |seed: &&Seed| server.resources.keys().any(|(_, kind)| seed.object["spec"]["names"]["kind"] == **kind);
            if definitions.iter().all(is_served) {
                break;
            }
            ensure!(attempt < 100, "the server does not serve the CRDs that it was given");
            sleep(Duration::from_millis(300));
        }
        for seed in existing.iter().filter(|seed| !is_definition(seed)) {
            server.post(&seed.object, "")?.accepted().with_context(|| format!("creating {seed}"))?;
        }
        Ok(server)
    }

    fn discover(&mut self) -> Result<()> {
        let groups = self.client.get("/apis")?;
        let versions = items(&groups["groups"]).flat_map(|group| items(&group["versions"]));
        for version in versions.filter_map(|version| version["groupVersion"].as_str()).chain(["v1"]) {
            // A group is listed a moment before its resources are.
            let Ok(list) = self.client.get(&root_of(version)) else { continue };
            for resource in items(&list["resources"]).filter(|resource| !text(&resource["name"]).contains('/')) {
                let found =
                    Resource { plural: text(&resource["name"]).into(), is_namespaced: resource["namespaced"] == true };
                self.resources.insert((version.into(), text(&resource["kind"]).into()), found);
            }
        }
        Ok(())
    }

    fn resource_of(&self, object: &Value) -> Option<&Resource> {
        self.resources.get(&(text(&object["apiVersion"]).into(), text(&object["kind"]).into()))
    }

    fn collection_of(&self, object: &Value) -> Result<String> {
        let resource = self.resource_of(object).context("the server does not have this kind")?;
        let root = root_of(text(&object["apiVersion"]));
        let namespace =
            Some(text(&object["metadata"]["namespace"])).filter(|name| !name.is_empty()).unwrap_or("default");
        Ok(if resource.is_namespaced {
            format!("{root}/namespaces/{}/{}", escaped(namespace), resource.plural)
        } else {
            format!("{root}/{}", resource.plural)
        })
    }

    fn path_of(&self, object: &Value) -> Result<String> {
        Ok(format!("{}/{}", self.collection_of(object)?, escaped(text(&object["metadata"]["name"]))))
    }

    fn post(&self, object: &Value, options: &str) -> Result<Reply> {
        let path = format!("{}?fieldValidation=Strict{options}", self.collection_of(object)?);
        self.submit("POST", &path, &without_nulls(object))
    }

    /// A few objects make the server's handler panic, and it then hangs up. For the user that is a refusal too.
    fn submit(&self, method: &str, path: &str, body: &Value) -> Result<Reply> {
        self.client.send(method, path, body).or_else(|error| {
            self.client.get("/readyz").with_context(|| format!("{error:#}"))?;
            Ok(Reply { status: 500, body: json!(format!("no answer: {error:#}")) })
        })
    }

    /// A dry run skips a few checks, so a real create settles it when the dry run accepts what `is_suspect`, or a
    /// Service, whose ports and addresses are allocated only then.
    pub fn create(&self, object: &Value, is_suspect: bool) -> Result<Verdict> {
        if self.resource_of(object).is_none() {
            return Ok(Verdict::Refused("the server does not have this kind".into()));
        }
        if ["name", "generateName"].iter().all(|field| text(&object["metadata"][field]).is_empty()) {
            return Ok(Verdict::Refused("kubectl sends no object without a name".into()));
        }
        let mut reply = self.post(object, "&dryRun=All")?;
        if reply.is_success() && (is_suspect || object["kind"] == "Service") {
            reply = self.post(object, "")?;
            if reply.is_success() {
                self.delete(&reply.body)?;
            }
        }
        Ok(Verdict::of(&reply))
    }

    /// Creates `old`, really patches it into `new`, and deletes it.
    pub fn update(&self, old: &Value, new: &Value) -> Result<Verdict> {
        let created = self.post(old, "")?.accepted().context("creating a seed")?;
        let path = self.path_of(&created)?;
        if old["kind"] == "PersistentVolumeClaim" {
            // Stands in for the controller that binds claims.
            let bound = json!({"status": {"phase": "Bound", "capacity": old["spec"]["resources"]["requests"]}});
            self.client.send("PATCH", &format!("{path}/status"), &bound)?.accepted()?;
        }
        let patch = merge_patch(old, &without_nulls(new));
        let reply = self.submit("PATCH", &format!("{path}?fieldValidation=Strict"), &patch)?;
        self.delete(&created)?;
        Ok(Verdict::of(&reply))
    }

    fn delete(&self, object: &Value) -> Result<()> {
        let path = self.path_of(object)?;
        let reply =
            self.client.send("DELETE", &path, &json!({"gracePeriodSeconds": 0, "propagationPolicy": "Background"}))?;
        if !reply.is_success() && reply.status != 404 {
            bail!("cannot delete {path}: {}", reply.message());
        }
        if reply.body["metadata"]["finalizers"].is_array() {
            self.client.send("PATCH", &path, &json!({"metadata": {"finalizers": null}}))?;
        }
        Ok(())
    }
}

fn root_of(api_version: &str) -> String {
    if api_version == "v1" { "/api/v1".into() } else { format!("/apis/{api_version}") }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn escaped(segment: &str) -> String {
    let escape = |byte: u8| if byte.is_ascii_alphanumeric() { char::from(byte).into() } else { format!("%{byte:02X}") };
    segment.bytes().map(escape).collect()
}

/// `kubectl apply` drops the entries of mappings that are null.
fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Object(entries) => entries
            .iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key.clone(), without_nulls(value)))
            .collect(),
        Value::Array(items) => items.iter().map(without_nulls).collect(),
        scalar => scalar.clone(),
    }
}

/// Like kubectl's patch, it leaves alone what the server filled in beside the fields that it names.
fn merge_patch(old: &Value, new: &Value) -> Value {
    let (Some(old), Some(new)) = (old.as_object(), new.as_object()) else { return new.clone() };
    let removed = old.keys().filter(|key| !new.contains_key(*key)).map(|key| (key.clone(), Value::Null));
    let changed = new.iter().filter(|(key, value)| old.get(*key) != Some(value));
    let changed = changed.map(|(key, value)| (key.clone(), merge_patch(old.get(key).unwrap_or(&Value::Null), value)));
    Value::Object(removed.chain(changed).collect::<Map<_, _>>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_names_only_what_differs() {
        let old = json!({"a": {"kept": 1, "gone": 2, "list": [1, 2]}, "b": 1});
        let new = json!({"a": {"kept": 1, "list": [1], "added": {}}, "b": 1});
        assert_eq!(merge_patch(&old, &new), json!({"a": {"gone": null, "list": [1], "added": {}}}));
    }
}
