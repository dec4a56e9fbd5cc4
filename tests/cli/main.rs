//! Tests of the built program. They are one crate, so that it links once.

mod admission;
mod cases;
mod config_references;
mod controllers;
mod deprecations;
mod determinism;
mod discovery;
mod gates;
mod growth;
mod helm;
mod kustomize;
mod layers;
mod live;
mod long_lists;
mod operators;
mod placement;
mod pods;
mod policies;
mod probes;
mod project;
mod reading;
mod rule_pages;
mod schemas;
mod startup;
mod trace;
mod traffic;
