//! Runs on schedules that the simulator does not make: random, with late starts.

use jeton_core::network::Weights;
use jeton_core::report::{Conditions, Finish, Report};
use jeton_core::trace::Event;
use jeton_core::{Channels, Network, Rng, Scenario, System, Verdict};
use jeton_core::{Move, Stepper};
use jeton_workbench::Workbench;

/// `algorithm` on the sorted `links` between ids 1 to n, with their weights. All may start.
pub fn on_links(algorithm: &str, links: &[(u32, u32, u32)], channels: Channels) -> System {
    let nodes = links.iter().map(|link| link.1).max().unwrap() as usize;
    let mut network = Network::from_links(nodes, links.iter().map(|&(a, b, _)| (a - 1, b - 1)));
    let mut weights = vec![0.0; 2 * links.len()];
    for ((a, b), link) in network.all_links().zip(links) {
        weights[network.slot(a.node as usize, a.port)] = link.2.into();
        weights[network.slot(b.node as usize, b.port)] = link.2.into();
    }
    network.weights = Weights::Listed(weights);
    let mut scenario = Scenario::new(network);
    scenario.channels = channels;
    System::new(&Workbench::new().resolve(algorithm, &[]).unwrap(), scenario).unwrap()
}

/// Makes random moves until none is left, and returns them with what each did.
fn wander(stepper: &mut Stepper, seed: u64) -> Vec<(Move, Event)> {
    let (mut rng, mut steps) = (Rng::new(seed, "schedule"), Vec::new());
    while let enabled @ [_, ..] = &stepper.enabled()[..] {
        let mut step = enabled[rng.below(enabled.len() as u64) as usize].step.clone();
        step.choices = vec![rng.below(3) as usize, rng.below(3) as usize];
        let event = stepper.apply(&step, None).unwrap();
        steps.push((step, event));
        assert!(steps.len() < 100_000, "seed {seed} does not end");
    }
    steps
}

/// A complete random run of `jeton run WORDS`, which must keep every property and bound.
pub fn random_run(words: &str, seed: u64) -> (Stepper, Vec<(Move, Event)>) {
    let mut stepper = Stepper::new(&crate::system(words));
    let steps = wander(&mut stepper, seed);
    let run = stepper.run(stepper.finish(), Conditions::default());
    let report = Report::new(stepper.system(), &run).unwrap();
    assert_eq!(report.verdict, Verdict::Holds, "{words}, schedule {seed}\n{report:#?}");
    (stepper, steps)
}

/// The properties that the run has broken, if it is over.
pub fn broken(stepper: &Stepper) -> Vec<String> {
    let finish = stepper.finish();
    assert!(!matches!(finish, Finish::Stopped(_)), "the run is not over");
    finish.violations().iter().map(|violation| violation.property.to_string()).collect()
}

/// The leaders that a few hundred random schedules elect, smallest first.
pub fn leaders(system: &System) -> Vec<i64> {
    let leader = |seed| {
        let mut stepper = Stepper::new(system);
        wander(&mut stepper, seed);
        stepper.run(stepper.finish(), Conditions::default()).outcome["leader"].as_i64().unwrap()
    };
    (0..300).map(leader).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
