//! The checker on small machines written for the purpose.

mod case;
mod claim;
mod cycles;
mod differential;
mod families;
mod machine;
mod pitfalls;
mod reference;
mod simulated;
mod toy;
mod voters;
