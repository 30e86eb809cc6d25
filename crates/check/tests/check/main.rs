//! The checker on small machines written for the purpose.

mod differential;
mod families;
mod pitfalls;
mod reference;
mod toy;
