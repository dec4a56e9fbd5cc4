//! The policies that are in force for a unit, with their expressions.

use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use k8s_openapi::api::admissionregistration::v1::{ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding};

use crate::diagnostic::Severity;
use crate::index::Index;
use crate::model::{Kind, ObjectId};
use crate::schema::cel::Program;

/// By source, so that the overlays of one base parse each expression once.
#[derive(Default)]
struct Programs(Mutex<HashMap<String, Arc<Program>>>);

pub struct Bound {
    pub binding: ObjectId,
    pub policy: ObjectId,
    pub severity: Severity,
    /// This and the next two are in the order of the policy's own lists.
    pub conditions: Vec<Arc<Program>>,
    pub variables: Vec<Arc<Program>>,
    /// Each with the expression for its message.
    pub validations: Vec<(Arc<Program>, Option<Arc<Program>>)>,
}

/// The bindings of the unit, of the cluster and of the folders that are applied with the unit.
pub fn in_force<'u>(unit: &'u Index) -> &'u Vec<Bound> {
    type Binding = ValidatingAdmissionPolicyBinding;
    unit.memo(|| {
        let unit = &unit.as_a_whole();
        let anywhere = unit.others().map(|others| others.of_kind(Binding::GROUP, Binding::KIND));
        let beside = anywhere.into_iter().flatten().filter(|it| it.id.origin != unit.origin && unit.is_beside(it));
        let bindings = unit.all_objects(Binding::GROUP, Binding::KIND).chain(beside);
        bindings.filter_map(|binding| bind(binding.id, binding.typed::<Binding>()?.value, unit)).collect()
    })
}

fn bind(id: ObjectId, binding: &ValidatingAdmissionPolicyBinding, unit: &Index) -> Option<Bound> {
    let policy = unit.find::<ValidatingAdmissionPolicy>(None, &binding.spec.policy_name).found()?;
    let spec = policy.value.spec.as_ref()?;
    spec.match_constraints.as_ref()?.resource_rules.as_ref()?.first()?;
    let actions = [("Deny", Severity::Error), ("Warn", Severity::Warning), ("Audit", Severity::Note)];
    let (_, severity) =
        actions.into_iter().find(|(action, _)| binding.spec.validation_actions.iter().any(|it| it == action))?;

    let programs = unit.world.memo(Programs::default);
    let program = |source: &String| {
        let mut known = programs.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(source.clone()).or_insert_with(|| Program::new(source).into()).clone()
    };
    let validations = spec.validations.iter().flatten();
    Some(Bound {
        binding: id,
        policy: policy.object().id,
        severity,
        conditions: spec.match_conditions.iter().flatten().map(|it| program(&it.expression)).collect(),
        variables: spec.variables.iter().flatten().map(|it| program(&it.expression)).collect(),
        validations: validations
            .map(|it| (program(&it.expression), it.message_expression.as_ref().map(program)))
            .collect(),
    })
}
