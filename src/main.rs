use std::process::ExitCode;

fn main() -> ExitCode {
    wavelake::cli::main(std::env::args_os()).into()
}
