//! The claims, as data.

use crate::cases::Case;
use crate::claim::{Claim, Formula, Section, Test};
use crate::runs::*;
use jeton_core::{Facts, Relation};
use jeton_sweep::ClaimKind;

const AT_MOST: ClaimKind = ClaimKind::Proved(Relation::AtMost);
const EXACTLY: ClaimKind = ClaimKind::Proved(Relation::Exactly);
const ON_AVERAGE: ClaimKind = ClaimKind::Proved(Relation::OnAverage);
const BOUNDED_BELOW: ClaimKind = ClaimKind::LowerBound;
const MESSAGES: &str = "messages";
const PER_ENTRY: &str = "messages_per_entry";
const TIME: &str = "time";

const fn costs(
    case: Case,
    measure: &'static str,
    how: ClaimKind,
    text: &'static str,
    formula: Formula,
) -> Claim {
    Claim { case, measure, test: Test::Formula(how, text, formula), is_expected: true }
}

const fn grows(case: Case, measure: &'static str, rate: &'static str) -> Claim {
    Claim { case, measure, test: Test::Grows(rate), is_expected: true }
}

const N_H_N: Formula = |n, _, _| n * Facts::harmonic(n);
const TWICE_THE_LINKS: Formula = |_, m, _| 2.0 * m;
const TREE_LINKS: Formula = |n, _, _| n - 1.0;
const GHS_BOUND: Formula = |n, m, _| 2.0 * m + 5.0 * n * n.log2() + n;
const GENERAL_BOUND: Formula = |n, m, _| m + n * n.log2();
const N_SQUARED: Formula = |n, _, _| n * n;

pub const SECTIONS: &[Section] = &[
    Section {
        title: "Chang-Roberts",
        file: "chang-roberts",
        text: "No algorithm finds the largest id of a one-way ring of unknown size with fewer than \
               n·H(n) messages, on average over the orders of ids. Chang-Roberts meets that with \
               its `Elect` messages, and adds n to announce the winner. A single run can cost less: \
               ascending ids take 3n − 1.",
        claims: &[
            costs(CHANG, MESSAGES, ON_AVERAGE, "n·H(n) + n", |n, _, _| n * Facts::harmonic(n) + n),
            costs(CHANG, "Elect", ON_AVERAGE, "n·H(n)", N_H_N),
            costs(CHANG_WORST, MESSAGES, EXACTLY, "n(n+1)/2 + n", |n, _, _| n * (n + 3.0) / 2.0),
            costs(CHANG_SLOWEST, TIME, EXACTLY, "3n − 1", |n, _, _| 3.0 * n - 1.0),
        ],
    },
    Section {
        title: "Franklin and Hirschberg-Sinclair",
        file: "two-way-rings",
        text: "A round of Franklin costs 2n messages. In the worst case exactly half of the \
               candidates survive each one; with random ids about a third do.",
        claims: &[
            costs(FRANKLIN_WORST, MESSAGES, EXACTLY, "2n log n + 3n", |n, _, _| {
                n * (2.0 * n.log2() + 3.0)
            }),
            grows(FRANKLIN, MESSAGES, "n log n"),
            costs(FRANKLIN, MESSAGES, BOUNDED_BELOW, "n·H(n)", N_H_N),
            grows(HIRSCHBERG, MESSAGES, "n log n"),
        ],
    },
    Section {
        title: "The time of Franklin",
        file: "franklin-time",
        text: "The lecture proves O(n) when all nodes start, by taking the candidates of round r to \
               be 2^r apart. That is only their mean distance. Let the ids rise along one half of \
               the ring, so that it all loses in the first round. In the other half, let every \
               second candidate lose each round, at each end in turn. Then every round waits for a \
               message to cross the beaten half. So the worst case is Θ(n log n), even when all \
               start, and O(n) is true of random ids.",
        claims: &[
            grows(FRANKLIN, TIME, "n"),
            grows(FRANKLIN_SLOWEST, TIME, "n").refuted(),
            costs(FRANKLIN_SLOWEST, TIME, EXACTLY, "n(log n + 3)/2 − 1", |n, _, _| {
                n * (n.log2() + 3.0) / 2.0 - 1.0
            }),
        ],
    },
    Section {
        title: "Elections on trees, grids and any network",
        file: "elections",
        text: "Knowing that the network is a tree or a grid makes the cost linear. Phase knows only \
               D. Its nodes halt by themselves, so the lecture's closing 2m messages are not needed.",
        claims: &[
            costs(TREE, MESSAGES, EXACTLY, "4n − 4", |n, _, _| 4.0 * n - 4.0),
            grows(GRID, MESSAGES, "n"),
            costs(PHASE, MESSAGES, EXACTLY, "2mD", |_, m, d| 2.0 * m * d),
            costs(PHASE, MESSAGES, BOUNDED_BELOW, "m + n log n", GENERAL_BOUND),
        ],
    },
    Section {
        title: "The time of Phase",
        file: "phase-time",
        text: "No election takes less than about D, so Phase is optimal in time. Without the closing \
               broadcast, the lecture's 3D for halting comes down to 2D.",
        claims: &[
            costs(PHASE, TIME, EXACTLY, "D", |_, _, d| d),
            costs(PHASE_ONE, TIME, EXACTLY, "2D", |_, _, d| 2.0 * d),
        ],
    },
    Section {
        title: "What optimal time costs",
        file: "time-against-messages",
        text: "The lecture says that an election in O(D) time needs Ω(m log D) messages. Runs cannot \
               prove that of all algorithms, but they show the trade. These networks are rows of \
               cliques of 64 nodes, so m and D are both large. Phase takes time D and pays far more \
               than m log D. GHS stays near 2m, below m log D, but takes many times D.",
        claims: &[
            costs(PHASE_ROW, MESSAGES, BOUNDED_BELOW, "m log D, for time O(D)", |_, m, d| {
                m * d.log2()
            }),
            costs(PHASE_ROW, TIME, EXACTLY, "D", |_, _, d| d),
            costs(GHS_ROW, MESSAGES, AT_MOST, "2m + 5n log n + n", GHS_BOUND),
            costs(GHS_ROW, TIME, BOUNDED_BELOW, "D", |_, _, d| d),
        ],
    },
    Section {
        title: "Spanning trees from one initiator",
        file: "one-initiator",
        text: "The networks are tori with odd sides, where two farthest nodes are neighbours. Their \
               questions cross, and AC1's refusals then take one step more than the lecture's \
               D + 1. That is the time of the version without refusals.",
        claims: &[
            costs(AC1, MESSAGES, EXACTLY, "4m − 2n + 2", |n, m, _| 4.0 * m - 2.0 * n + 2.0),
            costs(AC1, TIME, AT_MOST, "D + 1", |_, _, d| d + 1.0).refuted(),
            costs(AC1, TIME, EXACTLY, "D + 2", |_, _, d| d + 2.0),
            costs(LEAN, MESSAGES, EXACTLY, "2m", TWICE_THE_LINKS),
            costs(LEAN, TIME, EXACTLY, "D + 1", |_, _, d| d + 1.0),
            costs(DFS, TIME, EXACTLY, "2m", TWICE_THE_LINKS),
        ],
    },
    Section {
        title: "One tree for each initiator",
        file: "several-initiators",
        text: "All nodes of a complete network start. Extinction has the same O(n³) bound as \
               independent trees, but random delays stay well below it.",
        claims: &[
            costs(PARALLEL, MESSAGES, EXACTLY, "2mn", |n, m, _| 2.0 * m * n),
            costs(EXTINCTION, MESSAGES, AT_MOST, "2mn + n − 1", |n, m, _| 2.0 * m * n + n - 1.0),
        ],
    },
    Section {
        title: "ACx",
        file: "acx",
        text: "With descending ids, one fragment grows a node at a time and is renamed whole each \
               time. The lecture sums that to n(n − 1)/2; the root learns each name from `Ok`, \
               which leaves (n − 1)(n − 2)/2 `Rename`. On a path the renamings follow each other \
               closely and time stays linear. On a complete network it is quadratic too.",
        claims: &[
            grows(ACX_PATH, MESSAGES, "n²"),
            costs(ACX_PATH, "Rename", EXACTLY, "(n − 1)(n − 2)/2", |n, _, _| {
                (n - 1.0) * (n - 2.0) / 2.0
            }),
            costs(ACX_PATH, TIME, AT_MOST, "n²", N_SQUARED),
            grows(ACX_COMPLETE, MESSAGES, "n²"),
            costs(ACX_COMPLETE, "Nok", EXACTLY, "n(n − 1)/2", |n, _, _| n * (n - 1.0) / 2.0),
            grows(ACX_COMPLETE, TIME, "n²"),
            costs(ACX, MESSAGES, BOUNDED_BELOW, "m + n log n", GENERAL_BOUND),
        ],
    },
    Section {
        title: "GHS",
        file: "ghs",
        text: "GHS meets the lower bound for any tree, Ω(m + n log n), so a minimum tree costs no \
               more in order than another. The lecture gives 2m + (5/2) n log n + O(n). If each \
               link of a hypercube weighs its dimension, the factor is 4, which no O(n) term makes \
               up for; the table takes n for that term. The factor 5 holds.",
        claims: &[
            costs(GHS, MESSAGES, AT_MOST, "2m + 5n log n + n", GHS_BOUND),
            costs(GHS, MESSAGES, BOUNDED_BELOW, "m + n log n", GENERAL_BOUND),
            costs(GHS_CUBE, MESSAGES, AT_MOST, "2m + (5/2) n log n + O(n)", |n, m, _| {
                2.0 * m + 2.5 * n * n.log2() + n
            })
            .refuted(),
            costs(GHS_CUBE, MESSAGES, EXACTLY, "2m + 4n log n − n − 2", |n, m, _| {
                2.0 * m + 4.0 * n * n.log2() - n - 2.0
            }),
        ],
    },
    Section {
        title: "The time of GHS and Awerbuch",
        file: "ghs-time",
        text: "The lecture gives GHS O(n²), and O(n log n) holds if all nodes start. It takes that \
               long on *stairs*: a path whose first half joins at once, and then takes in blocks of \
               2, 4, 8, … nodes in turn. `awerbuch` stays between 12n and 16n there, and wins from \
               about 16,000 nodes. Elsewhere GHS is quicker: on the sparse random networks, by far.",
        claims: &[
            costs(GHS_STAIRS, TIME, EXACTLY, "n log n + 1.5n − 3", |n, _, _| {
                n * (n.log2() + 1.5) - 3.0
            }),
            costs(AWERBUCH_STAIRS, TIME, AT_MOST, "16n", |n, _, _| 16.0 * n),
            costs(GHS_PATH, TIME, AT_MOST, "2n²", |n, _, _| 2.0 * n * n),
            costs(GHS, TIME, AT_MOST, "5n log n", |n, _, _| 5.0 * n * n.log2()),
            costs(AWERBUCH, TIME, AT_MOST, "73n", |n, _, _| 73.0 * n),
            costs(AWERBUCH, MESSAGES, AT_MOST, "6m + 11n log n + 5n", |n, m, _| {
                6.0 * m + n * (11.0 * n.log2() + 5.0)
            }),
        ],
    },
    Section {
        title: "Termination",
        file: "termination",
        text: "The networks are grids, started from a corner. After D all nodes have heard `Stop`, \
               which is the lecture's figure; the last copy arrives one step later. \
               Dijkstra-Scholten answers each of the 2m messages of `dfs` with one `Sig`. It adds \
               at most the height of its tree, which is below n, to the time before `Stop`.",
        claims: &[
            costs(STOP, MESSAGES, EXACTLY, "2m", TWICE_THE_LINKS),
            costs(STOP, TIME, EXACTLY, "D + 1", |_, _, d| d + 1.0),
            costs(WATCHED, MESSAGES, EXACTLY, "6m", |_, m, _| 6.0 * m),
            costs(WATCHED, "Sig", EXACTLY, "2m", TWICE_THE_LINKS),
            costs(WATCHED, TIME, AT_MOST, "2m + n + D", |n, m, d| 2.0 * m + n + d),
        ],
    },
    Section {
        title: "Reductions",
        file: "reductions",
        text: "Each formula is the first stage's cost plus what the reduction adds. The networks are \
               grids, and trees grown from a corner under unit delays have height D. The extremum \
               costs n − 1 messages and time D to reach the root, and as much again to reach all.",
        claims: &[
            costs(TO_TREE, MESSAGES, EXACTLY, "2mD + 2m", |_, m, d| 2.0 * m * (d + 1.0)),
            costs(TO_TREE, TIME, AT_MOST, "D + (D + 1)", |_, _, d| 2.0 * d + 1.0),
            costs(TO_ELECTION, MESSAGES, EXACTLY, "2m + (n − 1)", |n, m, _| 2.0 * m + n - 1.0),
            costs(TO_ELECTION, TIME, EXACTLY, "2D + D", |_, _, d| 3.0 * d),
            costs(TO_EXTREMUM, "Up", EXACTLY, "n − 1", TREE_LINKS),
            costs(TO_EXTREMUM, TIME, AT_MOST, "(D + 1) + 2D", |_, _, d| 3.0 * d + 1.0),
        ],
    },
    Section {
        title: "Mutual exclusion",
        file: "mutual-exclusion",
        text: "The two averages are for random nodes that ask one at a time, in the long run. \
               Naimi-Trehel starts from a star, on which the first entries are cheaper, so its runs \
               have to be long.",
        claims: &[
            costs(LAMPORT, PER_ENTRY, EXACTLY, "3(n − 1)", |n, _, _| 3.0 * (n - 1.0)),
            costs(RICART, PER_ENTRY, EXACTLY, "2(n − 1)", |n, _, _| 2.0 * (n - 1.0)),
            costs(CARVALHO, PER_ENTRY, ON_AVERAGE, "n − 1", TREE_LINKS),
            costs(NAIMI, PER_ENTRY, ON_AVERAGE, "H(n − 1)", |n, _, _| Facts::harmonic(n - 1.0)),
        ],
    },
    Section {
        title: "Fault tolerance",
        file: "fault-tolerance",
        text: "These runs have no fault. Ben-Or's round costs 2n(n − 1), and announcing the \
               decision n(n − 1). Raft's election costs 4(n − 1) with the first `Append` and its \
               answer, and an entry 2(n − 1).",
        claims: &[
            costs(RELIABLE, MESSAGES, EXACTLY, "(n − 1)²", |n, _, _| (n - 1.0) * (n - 1.0)),
            costs(UNIFORM, MESSAGES, EXACTLY, "n(n − 1)", TWICE_THE_LINKS),
            costs(FLOODSET, MESSAGES, EXACTLY, "(f + 1)n(n − 1)", |_, m, _| 6.0 * m),
            costs(PAXOS, MESSAGES, EXACTLY, "5(n − 1)", |n, _, _| 5.0 * (n - 1.0)),
            costs(PAXOS, TIME, EXACTLY, "5", |_, _, _| 5.0),
            costs(BEN_OR, MESSAGES, EXACTLY, "3n(n − 1)", |_, m, _| 6.0 * m),
            costs(COMMIT, MESSAGES, EXACTLY, "3(n − 1)", |n, _, _| 3.0 * (n - 1.0)),
            costs(COMMIT, TIME, EXACTLY, "3", |_, _, _| 3.0),
            costs(RAFT, MESSAGES, AT_MOST, "6(n − 1)", |n, _, _| 6.0 * (n - 1.0)),
            costs(ABD, MESSAGES, AT_MOST, "4(n − 1)", |n, _, _| 4.0 * (n - 1.0)),
            costs(BULLY, MESSAGES, EXACTLY, "(2n − 1)(n − 1)", |n, _, _| {
                (2.0 * n - 1.0) * (n - 1.0)
            }),
            grows(ITAI, MESSAGES, "n log n"),
            costs(SNAPSHOT, "Marker", EXACTLY, "2m", TWICE_THE_LINKS),
        ],
    },
];
