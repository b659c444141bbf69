//! Builds GPU code with LLVM 22. Each function that returns `None` has skipped the test for want of a program.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::has_program;

pub const GFX9_TARGETS: [&str; 4] = ["gfx908", "gfx90a", "gfx942", "gfx950"];

/// A path below `examples/`.
pub fn example(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(path)
}

/// Builds a file of `examples/kernels`, or one at an absolute path, with DWARF. `options` go to clang.
pub fn build_kernel(source: impl AsRef<Path>, target: &str, output: &Path, options: &[&str]) -> Option<()> {
    has_program("clang-22").then(|| {
        let mut command = Command::new("sh");
        command.arg(example("kernels/build.sh")).arg(example("kernels").join(source)).arg(target).arg(output);
        output_of(command.args(options));
    })
}

/// Runs a program of LLVM 22, such as `llvm-strip`, in a folder, and returns what it printed.
#[track_caller]
pub fn llvm(program: &str, folder: &Path, arguments: &[impl AsRef<std::ffi::OsStr>]) -> Option<String> {
    let program = format!("{program}-22");
    has_program(&program).then(|| output_of(Command::new(&program).current_dir(folder).args(arguments)))
}

#[track_caller]
pub fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
