//! Bounds on what one input may cost. `docs/limits.md` lists them for users.

/// Bytes in one file.
pub const FILE_BYTES: u64 = 128 << 20;

/// Levels of nested mappings and lists. The deepest CRDs reach about 60.
pub const NESTING: usize = 200;

/// Nodes that the aliases of one document may stand for.
pub const ALIASED_NODES: u64 = 2_000_000;

/// Fields of one object that the server's own checks report.
pub const REFUSALS_PER_OBJECT: usize = 100;

/// Entries of a list that are each compared with a whole other list, such as a container's resource claims.
pub const COMPARED_ENTRIES: usize = 256;

/// Items of one list in an object that is followed past admission, where lists are compared with one another.
pub const LIST_ITEMS: usize = 5_000;

/// Items of an object's list and of a patch's that are merged by key.
pub const KUSTOMIZE_MERGED_ITEMS: usize = 4_000;

/// Kustomizations that use one another, from an overlay down to its deepest base.
pub const KUSTOMIZE_DEPTH: usize = 100;

/// Kustomizations in one build, each counted once for every way that leads to it.
pub const KUSTOMIZE_VISITS: u64 = 50_000;

/// Components that are applied to the objects of one kustomization.
pub const KUSTOMIZE_COMPONENTS: usize = 2_000;

/// Objects in one build, each counted once more for every step that may have renamed it.
pub const KUSTOMIZE_NAMES: usize = 300_000;

/// Bytes that patches and replacements may grow one object to, with 16 for each node.
pub const KUSTOMIZE_OBJECT_BYTES: usize = 32 << 20;

/// Steps that the CEL rules of one CRD, or the policies together, may take for one object. The rest is left unchecked.
pub const CEL_STEPS: usize = 500_000;

/// Bytes in one CEL expression.
pub const CEL_BYTES: usize = 20_000;

/// Levels of one CEL expression.
pub const CEL_NESTING: usize = 100;

/// Nodes that all node pools together stand for.
pub const POOLED_NODES: usize = 60_000;

/// Objects in one unit.
pub const UNIT_OBJECTS: usize = 500_000;

/// Files and folders beside the given ones in a working directory that counts as a project with no sign of being one.
pub const GUESSED_PROJECT_ENTRIES: usize = 20_000;

/// Entry points that apply one another.
pub const ENTRY_POINT_DEPTH: usize = 32;

/// Entry points that descend from one.
pub const ENTRY_POINTS: usize = 20_000;

/// Bases and nested helmfiles that one helmfile includes.
pub const HELMFILES: usize = 5_000;

/// Bytes to which Flux's variables or an ApplicationSet's parameters may grow one value.
pub const SUBSTITUTED_BYTES: usize = 2 << 20;

/// Files and folders in one chart.
pub const CHART_FILES: usize = 20_000;

/// Bytes that the archives of one chart may unpack to.
pub const CHART_BYTES: u64 = 100 << 20;

/// Charts that depend on one another, from the one that is installed down.
pub const CHART_DEPTH: usize = 20;

/// Charts in one release, each counted once for every alias.
pub const CHART_PARTS: usize = 2_000;

/// Schemas that one value is checked against, through the references of a `values.schema.json`.
pub const SCHEMA_CHECKS: usize = 10_000;

/// Actions, fields and entries that the templates of one release may go through.
pub const TEMPLATE_STEPS: usize = 50_000_000;

/// Bytes of all values that the templates of one release make, kept or not.
pub const TEMPLATE_MEMORY: usize = 512 << 20;

/// Bytes of one template's output, or of one text or list in it.
pub const TEMPLATE_OUTPUT: usize = 64 << 20;

/// Calls, blocks and parentheses of templates that are open at once.
pub const TEMPLATE_DEPTH: usize = 5_000;

/// Variables that one action can see.
pub const TEMPLATE_VARIABLES: usize = 5_000;

/// How long one release may take to render, unless `--helm-timeout` says otherwise.
pub const HELM_TIME: std::time::Duration = std::time::Duration::from_secs(30);

/// Charts, repositories and files that one run fetches.
pub const FETCHED: usize = 2_000;

/// What is fetched and names more to fetch, from the project's own files down.
pub const FETCH_ROUNDS: usize = 20;

/// Bytes that one download may put on the disk.
pub const FETCHED_BYTES: u64 = 2 << 30;

/// Files and folders in one fetched commit.
pub const FETCHED_FILES: usize = 300_000;

/// Reasons for "partly checked" in a JSON report.
pub const LISTED_GAPS: usize = 1_000;
