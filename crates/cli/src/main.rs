//! The `simprove` program.

fn main() -> std::process::ExitCode {
    simprove_cli::main(std::env::args_os().collect()).into()
}
