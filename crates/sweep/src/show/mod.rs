//! Results as tables, CSV, plots and a page.

mod axis;
mod bars;
mod csv;
mod html;
mod plot;
mod style;
mod table;

pub use self::csv::csv;
pub use crate::statistics::figure;
pub use bars::Bar;
pub use html::html;
pub use plot::{Curve, Plot, Point, Series};
pub use table::{Table, describe_growth, title, verdict};
