//! Who a container runs as, and what that user may do with the files that the kubelet writes.

use k8s_openapi::api::core::v1::Container;

use crate::model::{At, Workload, at};

const READ: i64 = 0o4;
const EXECUTE: i64 = 0o1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permission {
    /// Or up to the image.
    Granted,
    /// Unless the image puts the user into the group of root.
    Unlikely,
    Denied,
}

pub struct User<'a> {
    /// `None` when the image chooses.
    pub id: Option<At<'a, i64>>,
    has_fs_group: bool,
    /// Whether a group is set, and none of its groups is that of root.
    is_outside_root_group: bool,
    overrides_modes: bool,
}

impl<'a> User<'a> {
    pub fn of(workload: &Workload<'a>, container: At<'a, Container>) -> Self {
        let pod = workload.pod;
        let (shared, own) = (pod.value.security_context.as_ref(), container.value.security_context.as_ref());
        let group = own.and_then(|context| context.run_as_group).or(shared.and_then(|context| context.run_as_group));
        let mut further = shared.into_iter().flat_map(|context| context.supplemental_groups.iter().flatten());
        let capabilities = own.and_then(|context| context.capabilities.as_ref());
        let has_override = |names: &Option<Vec<String>>| {
            let is_override = |name: &String| ["ALL", "DAC_OVERRIDE"].iter().any(|it| name.eq_ignore_ascii_case(it));
            names.iter().flatten().any(is_override)
        };
        Self {
            id: at!(container.security_context?.run_as_user?).or_else(|| at!(pod.security_context?.run_as_user?)),
            has_fs_group: shared.is_some_and(|context| context.fs_group.is_some()),
            is_outside_root_group: group.is_some_and(|group| group != 0) && !further.any(|group| *group == 0),
            overrides_modes: own.is_some_and(|context| context.privileged == Some(true))
                || capabilities.is_none_or(|written| has_override(&written.add) || !has_override(&written.drop)),
        }
    }

    pub fn may_read(&self, mode: i64) -> Permission {
        self.may(READ, mode)
    }

    /// The runtime still has the container's capabilities as it starts a program. A shell that is not root has none.
    pub fn may_execute(&self, mode: i64, is_by_runtime: bool) -> Permission {
        match mode & 0o111 {
            0 => Permission::Denied,
            _ if is_by_runtime && self.overrides_modes => Permission::Granted,
            _ => self.may(EXECUTE, mode),
        }
    }

    /// The files belong to root. `fsGroup` becomes their group, and may read them.
    fn may(&self, bit: i64, mode: i64) -> Permission {
        if self.id.is_none_or(|id| *id == 0) {
            return Permission::Granted;
        }
        let (by_group, by_others) = ((mode >> 3) & bit != 0, mode & bit != 0);
        match (self.has_fs_group, by_group, by_others) {
            (true, false, _) if bit != READ => Permission::Denied,
            (false, false, false) => Permission::Denied,
            (false, true, false) if self.is_outside_root_group => Permission::Unlikely,
            _ => Permission::Granted,
        }
    }
}
