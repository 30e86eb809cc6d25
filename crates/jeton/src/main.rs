//! The `jeton` command.

#[global_allocator]
static ALLOCATOR: jeton::HugePages = jeton::HugePages;

fn main() -> std::process::ExitCode {
    jeton::cli::main(jeton::Workbench::new())
}
