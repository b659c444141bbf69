//! Code objects that LLVM 22 builds from our own kernels, checked against what LLVM's tools say of them.

pub mod bundles;
mod damage;
mod disasm;
mod frames;
mod functions;
mod names;
mod resources;

use std::ffi::OsStr;
use std::path::PathBuf;

use bytes::Bytes;
use tempfile::TempDir;
use wavelake::code_object::{CodeObject, FunctionSpan};

use crate::support::kernels::{build_kernel, llvm};

const GEMM: &str = "_Z4gemmPKDF16_S0_Pfii";

/// A folder to build in. Methods return `None` where a program is missing and the test is skipped.
pub struct Workshop(TempDir);

impl Workshop {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Bytes {
        std::fs::read(self.path(name)).unwrap().into()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    fn object(&self, name: &str) -> CodeObject {
        CodeObject::parse(self.read(name)).unwrap()
    }

    pub fn llvm(&self, program: &str, arguments: &[impl AsRef<OsStr>]) -> Option<String> {
        llvm(program, self.0.path(), arguments)
    }

    /// Leaves `k.hsaco`.
    pub fn compile(&self, source: impl AsRef<std::path::Path>, target: &str, options: &[&str]) -> Option<CodeObject> {
        build_kernel(source, target, &self.path("k.hsaco"), options)?;
        Some(self.object("k.hsaco"))
    }

    /// Leaves `k.o` and `k.hsaco`.
    pub fn assemble(&self, assembly: &str, target: &str) -> Option<CodeObject> {
        self.write("k.s", assembly);
        self.llvm("llvm-mc", &["-triple=amdgcn-amd-amdhsa", "-mcpu", target, "-filetype=obj", "k.s", "-o", "k.o"])?;
        self.llvm("ld.lld", &["-shared", "k.o", "-o", "k.hsaco"])?;
        Some(self.object("k.hsaco"))
    }

    /// Leaves `k.o` and `k.hsaco`, for gfx942.
    fn compile_unlinked(&self, source: &str, options: &[&str]) -> Option<CodeObject> {
        build_kernel(source, "gfx942", &self.path("k.s"), &[options, &["-S"]].concat())?;
        self.assemble(&std::fs::read_to_string(self.path("k.s")).unwrap(), "gfx942")?;
        Some(self.object("k.o"))
    }

    /// Leaves `lib.so`, a host library of two source files, each with a kernel for gfx90a and gfx942.
    fn host_library(&self, options: &[&str]) -> Option<Bytes> {
        self.write(
            "host.hip",
            r#"struct dim3 { unsigned x, y, z; };
               extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, void*);
               extern "C" __attribute__((global)) void NAME(int* out) { *out = 1; }"#,
        );
        let build = "-x hip host.hip --offload-arch=gfx90a,gfx942 -nogpuinc -nogpulib -fPIC -O1 -c";
        for own in [["-DNAME=first", "-ofirst.o"], ["-DNAME=second", "-osecond.o"]] {
            self.llvm("clang", &[&build.split(' ').collect::<Vec<_>>(), &own[..], options].concat())?;
        }
        self.llvm("ld.lld", &["-shared", "first.o", "second.o", "-o", "lib.so"])?;
        Some(self.read("lib.so"))
    }
}

fn named<'a>(object: &'a CodeObject, symbol: &str) -> &'a FunctionSpan {
    object.functions().iter().find(|function| function.symbol.as_deref() == Some(symbol)).unwrap()
}
