//! Questions about whole runs, answered on the graph of states that a complete search has stored.

mod costs;
mod fairness;
mod goals;
mod liveness;
mod symmetric;

pub use costs::{Extremes, extremes};
pub use liveness::fair_lasso;
pub use symmetric::may_starve;
