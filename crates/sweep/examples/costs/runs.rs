//! The cases of the page.

use crate::cases::{Case, built, ghs_by_dimension, halving_ring, row_of_cliques, stairs, swept};

const DOUBLINGS: &[usize] = &[8, 16, 32, 64, 128, 256, 512, 1024];
const STAIRS: &[usize] = &[64, 256, 1024, 4096, 16_384, 65_536];
const ROWS: &[usize] = &[256, 512, 1024, 2048, 4096];

pub const CHANG: Case =
    swept("chang-roberts, random ids", "chang-roberts ring --sizes 8..1024 --runs 2000");
pub const CHANG_WORST: Case = swept(
    "chang-roberts, descending ids",
    "chang-roberts ring --sizes 8..1024 --ids descending --runs 1",
);
pub const CHANG_SLOWEST: Case = swept(
    "chang-roberts, the winner's successor starts",
    "chang-roberts ring --sizes 8..1024 --ids ascending --initiators one --delay unit --runs 1",
);
pub const FRANKLIN: Case =
    swept("franklin, random ids", "franklin ring --sizes 8..1024 --delay unit --runs 500");
pub const FRANKLIN_WORST: Case =
    built("franklin, half lose in each round", |n| halving_ring(n, n), DOUBLINGS);
pub const FRANKLIN_SLOWEST: Case =
    built("franklin, half the ring loses at once", |n| halving_ring(n, n / 2), DOUBLINGS);
pub const HIRSCHBERG: Case =
    swept("hirschberg-sinclair, random ids", "hirschberg-sinclair ring --sizes 8..1024");
pub const TREE: Case = swept("tree-election", "tree-election tree --sizes 16..4096x4 --runs 20");
pub const GRID: Case = swept("grid-election", "grid-election grid --sizes 16..4096x4 --runs 20");
pub const PHASE: Case =
    swept("phase on grids", "phase grid --sizes 16..4096x4 --delay unit --runs 3");
pub const PHASE_ONE: Case = swept(
    "phase on grids, a corner starts",
    "phase grid --sizes 16..4096x4 --initiators one --delay unit --runs 3",
);
pub const PHASE_ROW: Case = built("phase", |n| row_of_cliques("phase", n), ROWS);
pub const GHS_ROW: Case = built("ghs", |n| row_of_cliques("ghs", n), ROWS);
pub const AC1: Case = swept("ac1", "ac1 torus --sizes 9,25,81,289,1089 --delay unit --runs 1");
pub const LEAN: Case =
    swept("ac1-lean", "ac1-lean torus --sizes 9,25,81,289,1089 --delay unit --runs 1");
pub const DFS: Case = swept("dfs", "dfs torus --sizes 9,25,81,289,1089 --delay unit --runs 1");
pub const PARALLEL: Case =
    swept("parallel-trees", "parallel-trees complete --sizes 8..128 --runs 2");
pub const EXTINCTION: Case = swept("extinction", "extinction complete --sizes 8..128 --runs 20");
pub const ACX_PATH: Case = swept(
    "acx on paths, descending ids",
    "acx path --sizes 8..512 --ids descending --delay unit --runs 1",
);
pub const ACX_COMPLETE: Case = swept(
    "acx on complete networks, descending ids",
    "acx complete --sizes 8..512 --ids descending --delay unit --runs 1",
);
pub const ACX: Case = swept("acx on sparse networks", "acx random --sizes 8..512 --runs 50");
pub const GHS: Case = swept("ghs on sparse networks", "ghs random --sizes 8..1024 --runs 50");
pub const GHS_CUBE: Case =
    built("ghs on hypercubes, weighed by dimension", ghs_by_dimension, DOUBLINGS);
pub const GHS_PATH: Case = swept(
    "ghs on paths, one end starts",
    "ghs path --sizes 8..1024 --initiators one --delay unit --runs 50",
);
pub const GHS_STAIRS: Case = built("ghs on stairs", |n| stairs("ghs", n), STAIRS);
pub const AWERBUCH_STAIRS: Case = built("awerbuch on stairs", |n| stairs("awerbuch", n), STAIRS);
pub const AWERBUCH: Case =
    swept("awerbuch on sparse networks", "awerbuch random --sizes 8..1024 --runs 50");
pub const STOP: Case = swept(
    "stop-flood",
    "stop-flood grid --sizes 16..4096x4 --initiators one --delay unit --runs 1",
);
pub const WATCHED: Case = swept(
    "dfs with dijkstra-scholten",
    "dfs grid --sizes 16..4096x4 --with dijkstra-scholten --delay unit --runs 1",
);
pub const TO_TREE: Case = swept(
    "election-to-tree, after phase",
    "election-to-tree grid --sizes 16..4096x4 --delay unit --runs 3",
);
pub const TO_ELECTION: Case = swept(
    "tree-to-election, after echo",
    "tree-to-election grid --sizes 16..4096x4 --delay unit --runs 3",
);
pub const TO_EXTREMUM: Case = swept(
    "tree-to-extremum, after ac1-lean",
    "tree-to-extremum grid --sizes 16..4096x4 --delay unit --runs 3",
);
pub const LAMPORT: Case = swept("lamport", "lamport complete --sizes 4..64 --runs 5");
pub const RICART: Case =
    swept("ricart-agrawala", "ricart-agrawala complete --sizes 4..64 --runs 5");
pub const CARVALHO: Case = swept(
    "carvalho-roucairol",
    "carvalho-roucairol complete --sizes 4..64 --param order=random --requests 500 --runs 10",
);
pub const NAIMI: Case = swept(
    "naimi-trehel",
    "naimi-trehel complete --sizes 4..64 --param order=random --requests 20000 --runs 10",
);
pub const RELIABLE: Case = swept(
    "reliable-broadcast",
    "reliable-broadcast complete --sizes 4..64 --param senders=1 --requests 1",
);
pub const UNIFORM: Case = swept(
    "uniform-broadcast",
    "uniform-broadcast complete --sizes 4..64 --param senders=1 --requests 1",
);
pub const FLOODSET: Case =
    swept("floodset, f = 2", "floodset complete --sizes 4..64 --param faults=2");
pub const PAXOS: Case =
    swept("paxos, unopposed", "paxos complete --sizes 4..64 --param proposers=1 --delay unit");
pub const BEN_OR: Case =
    swept("ben-or, one round", "ben-or complete --sizes 4..64 --param values=1 --delay unit");
pub const COMMIT: Case = swept(
    "two-phase-commit",
    "two-phase-commit complete --sizes 4..64 --param unanimous=true --delay unit",
);
pub const RAFT: Case = swept(
    "raft, an election and an entry",
    "raft complete --sizes 4..64 --initiators one --requests 1 --param terms=1 --param heartbeats=false",
);
pub const ABD: Case =
    swept("abd, one operation", "abd complete --sizes 4..64 --param clients=1 --requests 1");
pub const BULLY: Case = swept(
    "bully, the least id starts",
    "bully complete --sizes 4..64 --ids ascending --initiators one --delay unit",
);
pub const ITAI: Case = swept("itai-rodeh", "itai-rodeh ring --sizes 8..1024 --runs 500");
pub const SNAPSHOT: Case =
    swept("chandy-lamport", "chatter grid --sizes 16..4096x4 --with chandy-lamport");
