//! The `orca-viz` program.

fn main() -> std::process::ExitCode {
    orca_cli::run()
}
