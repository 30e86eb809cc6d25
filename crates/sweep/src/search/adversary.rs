//! Schedules that no distribution of delays would give: a few things are held back for very long.

use super::case::pick;
use jeton_core::faults::FaultPlan;
use jeton_core::report::Conditions;
use jeton_core::{Action, Enabled, Move, Rng, Scope, System, Walk};
use std::time::Instant;

/// The strategy of one run. Each run draws its own, since each fault needs a different mix.
struct Strategy {
    salt: u64,
    /// The share of messages, of links, and of nodes' other steps that are held back.
    held: [f64; 3],
    /// The chance that something held back happens all the same, each time it is offered.
    leak: f64,
    /// The same for what need never happen, such as a new request.
    eagerness: f64,
    /// How many more of those there may be. Few make short counterexamples.
    optional: usize,
}

impl Strategy {
    fn draw(rng: &mut Rng) -> Self {
        let mut among = |values: &[f64]| values[pick(values.len(), rng)];
        Self {
            held: [among(&[0.0, 0.02, 0.1, 0.3]), among(&[0.0, 0.0, 0.1]), among(&[0.0, 0.3, 1.0])],
            leak: among(&[0.0, 0.02, 0.1]),
            eagerness: among(&[0.01, 0.1, 0.5]),
            optional: among(&[2.0, 3.0, 5.0, 12.0, f64::INFINITY]) as usize,
            salt: rng.word(),
        }
    }

    /// The chance that `enabled` is made now.
    fn chance(&self, Enabled { step, due }: &Enabled) -> f64 {
        let is_among = |group: usize, name: u64| {
            Rng::new(self.salt ^ (name << 2 | group as u64), "").chance(self.held[group])
        };
        let node = step.node as u64;
        let is_held = match &step.action {
            _ if !due => return if self.optional > 0 { self.eagerness } else { 0.0 },
            Action::Deliver { port, message } => {
                is_among(0, message.number.unwrap_or(0))
                    || is_among(1, node << 30 | port.index() as u64)
            }
            _ => is_among(2, node),
        };
        if is_held { self.leak } else { 0.6 }
    }
}

/// A random run of `system` with at most about `most_moves`, cut short at `deadline`.
pub(super) fn random_walk(
    system: &System,
    faults: &FaultPlan,
    most_moves: usize,
    deadline: Instant,
    rng: &mut Rng,
) -> Walk {
    let early_starts = system.program.needs.early_starts;
    let conditions = Conditions { early_starts, faults: faults.any(), ..Conditions::default() };
    let (mut strategy, mut walk) = (
        Strategy::draw(rng),
        Walk::new(system, conditions, Scope { early_starts, ..Scope::default() }),
    );
    if early_starts {
        for &node in &system.scenario.initiators {
            make(&mut walk, Move::new(node as usize, Action::Start), faults, rng);
        }
    }
    while !walk.is_over() && walk.moves() < most_moves && Instant::now() < deadline {
        let mut offered = walk.stepper().enabled();
        offered.retain(|enabled| enabled.due || strategy.optional > 0);
        rng.shuffle(&mut offered);
        // The likeliest is made in any case, so what is held back comes once nothing else can.
        let chances: Vec<f64> = offered.iter().map(|enabled| strategy.chance(enabled)).collect();
        let Some(likeliest) = (0..chances.len()).max_by(|&a, &b| chances[a].total_cmp(&chances[b]))
        else {
            break;
        };
        for (index, Enabled { step, due }) in offered.into_iter().enumerate() {
            if (index == likeliest || rng.chance(chances[index])) && (due || strategy.optional > 0)
            {
                strategy.optional -= usize::from(!due);
                make(&mut walk, step, faults, rng);
            }
        }
    }
    walk
}

fn make(walk: &mut Walk, Move { node, action, .. }: Move, faults: &FaultPlan, rng: &mut Rng) {
    const CHOICES: usize = 4;
    let action = match action {
        Action::Deliver { port, message } if rng.chance(faults.loss) => {
            return walk.force(Move::new(node, Action::Drop { port, message }));
        }
        Action::Deliver { port, message } if rng.chance(faults.duplicate) => {
            return walk.force(Move::new(node, Action::Duplicate { port, message }));
        }
        other => other,
    };
    // How many answers a choice has is not known yet, so small ones are the likeliest.
    let choices = (0..CHOICES).map(|_| pick(2 << pick(3, rng), rng)).collect();
    if !walk.is_over() {
        walk.attempt(&Move { node, action, choices });
    }
}
