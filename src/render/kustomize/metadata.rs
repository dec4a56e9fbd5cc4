//! The transformers that write one value to many objects: namespace, name prefix and suffix, labels, replicas.

use ecow::eco_format;

use super::faults::{self, Outcome};
use super::field_spec::{FieldSpec, Kinds};
use super::layer::State;
use super::resource::Resource;
use super::shape::{Settings, Shape};
use super::values::{check_size, new_key, written_over};
use crate::yaml::{Dialect, Entry, Node};

pub const REPLICA: Shape = Shape::Fields(&[&[("name", Shape::Text), ("count", Shape::Int)]]);

/// The subjects of a role binding that get the namespace.
#[derive(Clone, Copy)]
pub enum Subjects {
    NamedDefault,
    ServiceAccounts,
    None,
}

#[derive(Clone, Copy)]
pub enum Affix {
    Prefix,
    Suffix,
}

/// `new` in the place of the scalar `old`.
pub fn overwrite(old: &Node, new: Node) -> Outcome<Option<Node>> {
    match old {
        Node::Scalar { .. } => Ok(Some(written_over(old, new))),
        _ => faults::wrong_type(old, "a single value", "write to it"),
    }
}

/// What a created scalar holds before it is written.
fn blank(writer: &Node) -> Node {
    Node::plain("", Dialect::Kustomize, writer.span())
}

impl State {
    pub fn set_namespace(
        &mut self,
        namespace: &Node,
        specs: &[FieldSpec],
        subjects: Subjects,
        only_if_unset: bool,
    ) -> Outcome {
        let own = FieldSpec::new(Kinds::default(), "metadata/namespace", true);
        let of_subject = FieldSpec::new(Kinds::default(), "namespace", true);
        let of_binding = FieldSpec::new(Kinds::default(), "subjects", false);
        let write = |spec: &FieldSpec, node: &Node| {
            spec.rewrite(node, Some(&blank(namespace)), &mut |old| match old.text() {
                Some(text) if only_if_unset && !text.is_empty() && !old.is_null() => Ok(None),
                _ => overwrite(old, namespace.clone()),
            })
        };
        let mut write_subjects = |list: &Node| {
            list.rewrite_children(|_, subject| match subjects {
                Subjects::NamedDefault if subject.word("name") == "default" => write(&of_subject, subject),
                Subjects::ServiceAccounts if subject.word("kind") == "ServiceAccount" => write(&of_subject, subject),
                _ => Ok(None),
            })
        };
        let mut positions = self.resources.positions();
        positions.retain(|&position| !self.resources[position].history.is_from_chart);
        for &position in &positions {
            self.resources.remember_identity(position);
            let Resource { identity, api_version, .. } = &self.resources[position];
            let is_binding = matches!(identity.kind.as_str(), "RoleBinding" | "ClusterRoleBinding");
            let is_custom_cluster_scoped =
                self.schema.as_ref().is_some_and(|it| it.is_cluster_scoped(api_version, &identity.kind));
            if !identity.is_cluster_scoped() && !is_custom_cluster_scoped {
                self.resources.rewrite(position, |resource| write(&own, &resource.node))?;
            }
            if is_binding {
                self.resources
                    .rewrite(position, |binding| of_binding.rewrite(&binding.node, None, &mut write_subjects))?;
            }
            for spec in specs {
                self.resources.rewrite(position, |resource| {
                    let applies = spec.is_for(resource)
                        && !spec.is_at(&["metadata", "namespace"])
                        && (resource.api_version == "v1" || !spec.is_at(&["metadata", "name"]))
                        && !(is_binding && !spec.kinds.kind.is_empty() && spec.is_at(&["subjects", "namespace"]));
                    if applies { write(spec, &resource.node) } else { Ok(None) }
                })?;
            }
        }
        positions.into_iter().try_for_each(|at| self.resources.check_unique(&self.resources[at], at, namespace.span()))
    }

    pub fn add_affix(&mut self, affix: Affix, added: &Node, specs: &[FieldSpec]) -> Outcome {
        let text = added.text().unwrap_or_default();
        let mut extend = |old: &Node| {
            let name = old.text().unwrap_or_default();
            let extended = match affix {
                Affix::Prefix => eco_format!("{text}{name}"),
                Affix::Suffix => eco_format!("{name}{text}"),
            };
            let extended = Node::string(extended, added.span());
            check_size(&extended, added.span())?;
            overwrite(old, extended)
        };
        for position in self.resources.positions() {
            let resource = &self.resources[position];
            let keeps_name = match resource.original().kind.as_str() {
                "APIService" => resource.group_and_version().0 == "apiregistration.k8s.io",
                kind => matches!(kind, "CustomResourceDefinition" | "Namespace"),
            };
            for spec in specs.iter().filter(|_| !keeps_name) {
                if !spec.is_for(&self.resources[position]) {
                    continue;
                }
                if spec.is_at(&["metadata", "name"]) {
                    self.resources.remember_identity(position);
                    let history = &mut self.resources[position].history;
                    match affix {
                        Affix::Prefix => history.prefixes.push(text.into()),
                        Affix::Suffix => history.suffixes.push(text.into()),
                    }
                }
                self.resources.rewrite(position, |it| spec.rewrite(&it.node, Some(&blank(added)), &mut extend))?;
            }
        }
        Ok(())
    }

    /// Labels or annotations.
    pub fn set_pairs(&mut self, pairs: &[Entry], specs: &[FieldSpec]) -> Outcome {
        let Some(first) = pairs.first() else { return Ok(()) };
        let blank = Node::map([], first.span());
        let mut write = |old: &Node| {
            if !old.is_map() {
                return if old.is_null() { Ok(None) } else { faults::wrong_type(old, "a mapping", "add to it") };
            }
            let mut map = old.clone();
            for pair in pairs {
                let is_quoted = old.entry(pair.name()).is_some_and(|known| known.key.as_str().is_some());
                let key = if is_quoted {
                    Node::string(pair.name(), pair.key.span())
                } else {
                    new_key(pair.name(), pair.key.span())
                };
                map.set_entry(Entry { key, value: pair.value.clone() });
            }
            Ok(Some(map))
        };
        for position in self.resources.positions() {
            for spec in specs {
                if spec.is_for(&self.resources[position]) {
                    self.resources.rewrite(position, |it| spec.rewrite(&it.node, Some(&blank), &mut write))?;
                }
            }
        }
        Ok(())
    }

    pub fn set_replicas(&mut self, entry: &Node, specs: &[FieldSpec]) -> Outcome {
        let (name, written) = (entry.word("name"), entry.get("count"));
        let count = eco_format!("{}", written.and_then(Node::as_int).unwrap_or_default());
        let count = Node::plain(count, Dialect::Kustomize, written.unwrap_or(entry).span());
        let mut is_found = false;
        for position in self.resources.named(name, None).collect::<Vec<_>>() {
            for spec in specs {
                let resource = &self.resources[position];
                if spec.is_for(resource) && resource.identities().any(|identity| identity.name == name) {
                    is_found = true;
                    let mut write = |old: &Node| overwrite(old, count.clone());
                    self.resources.rewrite(position, |it| spec.rewrite(&it.node, Some(&blank(&count)), &mut write))?;
                }
            }
        }
        if is_found || self.has_gap {
            return Ok(());
        }
        let wanted = format!("workload {name} whose replicas Kustomize can set");
        let fault = self.resources.absent("Deployment", name, &wanted, entry.get("name").unwrap_or(entry).span());
        Err(fault
            .with_help("name a Deployment or a StatefulSet; another kind needs `configurations` or a patch")
            .into())
    }
}
