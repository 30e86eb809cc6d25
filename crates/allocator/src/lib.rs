//! Sets the allocator of a program that names this crate. The `jeton` package cannot hold it, since
//! that is built without optimisation.

#[global_allocator]
static ALLOCATOR: jeton_topology::HugePages = jeton_topology::HugePages;
