//! What admission policies and webhooks refuse.

pub(super) mod expression_limits;
mod invalid_expression;
mod kyverno_denial;
mod policy_denial;
mod webhook_blocks_own_pods;
mod webhook_service_missing;
