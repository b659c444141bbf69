//! Builds GPU code with LLVM 22. Each function that returns `None` has skipped the test for want of a program.

use std::path::{Path, PathBuf};
use std::process::Command;

use wavelake::code_object::CodeObject;
use wavelake::model::Function;
use wavelake::trace::generate::{self, Listing, Plan};

use super::{Scratch, has_program};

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

/// Leaves, in files that start with `prefix`, a code object and a generated trace of each of its kernels.
/// They must call nothing.
pub fn add_launches(scratch: &Scratch, prefix: &str, code_object: &[u8]) {
    let object = CodeObject::parse(code_object.to_vec().into()).unwrap();
    scratch.write(&format!("{prefix}_{}_code_object_id_1.out", object.target_name()), code_object);
    for (kernel, dispatch) in object.functions().iter().filter(|function| function.is_kernel).zip(1..) {
        let instructions = object.disassemble(kernel).unwrap();
        let code = Listing::new([Function { code_object_id: 1, first_code_id: 0, symbol: None, instructions }]);
        let plan = Plan::on(object.target().unwrap().generation(), kernel.range.start);
        let mut trace = Vec::new();
        generate::write(&code, &Plan { workgroups: 1, waves_per_workgroup: 1, ..plan }, &mut trace).unwrap();
        scratch.write(&format!("{prefix}_7_shader_engine_0_{dispatch}.att"), trace);
    }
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
