//! The `jeton` command.

fn main() -> std::process::ExitCode {
    jeton::cli::main(jeton::Workbench::new())
}
