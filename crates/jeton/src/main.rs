//! The `jeton` command.

use jeton_allocator as _;

fn main() -> std::process::ExitCode {
    jeton::cli::main(jeton::Workbench::new())
}
