//! State counts on which SPIN 6.5.2 and Stateright 0.31 agree, for models of the same algorithms.

use crate::holds;

/// What to check, its states and transitions, and the states that SPIN's reduction stores.
type Row = (&'static str, u64, u64, u64);

fn compare(rows: &[Row]) {
    for &(words, states, transitions, spin_reduced) in rows {
        for threads in [1, 3] {
            let full = holds(&format!("{words} --no-reduction --threads {threads}"));
            assert_eq!((full.states, full.transitions), (states, transitions), "{words}");
        }
        let reduced = holds(words).states;
        assert!(reduced <= spin_reduced, "{words}: {reduced} states");
    }
}

#[test]
fn small_models_have_the_same_states() {
    compare(&[
        ("chang-roberts ring:3 --ids descending", 32, 59, 29),
        ("chang-roberts ring:8 --ids descending", 52_625, 221_176, 3_958),
        ("ricart-agrawala complete:2 --ids ascending --requests 1", 30, 38, 30),
        ("ricart-agrawala complete:3 --ids ascending --requests 2", 25_674, 71_372, 22_111),
        ("echo complete:3", 29, 39, 22),
        ("echo complete:4", 1_690, 5_017, 286),
        ("echo grid:2x2", 51, 73, 35),
        ("echo grid:3x3", 217_591, 946_865, 37_367),
    ]);
}

#[test]
#[ignore = "takes a minute unless built with --release"]
fn large_models_have_the_same_states() {
    compare(&[
        ("chang-roberts ring:10 --ids descending", 1_305_289, 6_595_090, 24_052),
        ("chang-roberts ring:11 --ids descending", 6_643_936, 36_369_853, 57_843),
        (
            "ricart-agrawala complete:4 --ids ascending --requests 1",
            1_402_298,
            7_398_198,
            1_184_773,
        ),
        (
            "ricart-agrawala complete:3 --ids ascending --requests 7",
            3_412_109,
            9_754_437,
            2_886_206,
        ),
        ("echo complete:5", 676_263, 3_953_453, 17_236),
        ("echo grid:2x6", 4_332_583, 23_159_493, 541_096),
    ]);
}

#[test]
fn the_reduction_keeps_a_state_for_every_spanning_tree() {
    for nodes in 2..=6u32 {
        let trees = u64::from(nodes).pow(nodes - 2);
        let states = holds(&format!("echo complete:{nodes}")).states;
        assert!((trees..=2 * trees + 1).contains(&states), "{states} states for {trees} trees");
    }
}
