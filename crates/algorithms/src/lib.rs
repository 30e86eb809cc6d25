//! The catalogue: each problem, then one file for each algorithm. It knows no engine.

pub mod clock;
pub mod election;
pub mod errata;
pub mod link;
pub mod mutex;
pub mod tree;

use jeton_core::Catalogue;

/// Shows every algorithm and layer to `catalogue`, in the order that they are listed.
pub fn register(catalogue: &mut impl Catalogue) {
    election::register(catalogue);
    tree::register(catalogue);
    link::register(catalogue);
    clock::register(catalogue);
    mutex::register(catalogue);
    errata::register(catalogue);
}
