//! Whether RBAC lets the user that `--as` names apply each object.

mod default_roles;
mod forbidden;
mod rights;
