//! Inline frames against `llvm-symbolizer`.

use serde::Deserialize;
use wavelake::code_object::CodeObject;
use wavelake::model::{Frame, Vaddr};

use super::{GEMM, Workshop, named};
use crate::support::kernels::GFX9_TARGETS;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Answer {
    symbol: Vec<LlvmFrame>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct LlvmFrame {
    function_name: String,
    file_name: String,
    line: u32,
    column: u32,
}

impl LlvmFrame {
    /// LLVM fills a gap with a frame that has only the symbol.
    fn to_model(&self) -> Option<Frame> {
        (!self.file_name.is_empty()).then(|| Frame {
            function: Some(self.function_name.clone()).filter(|name| !name.is_empty()),
            file: Some(self.file_name.clone()),
            line: Some(self.line).filter(|&line| line > 0),
            column: Some(self.column).filter(|&column| column > 0 && self.line > 0),
        })
    }
}

fn words(object: &CodeObject) -> Vec<Vaddr> {
    object.functions().iter().flat_map(|function| function.range.clone().step_by(4)).collect()
}

/// Compares every word of code, padding included. Returns the length of the longest chain.
fn compare(source: &str, target: &str, options: &[&str]) -> Option<usize> {
    let shop = Workshop::new();
    let object = shop.compile(source, target, options)?;
    let addresses = words(&object);
    let mut arguments = ["--inlines", "--output-style=JSON", "--obj=k.hsaco"].map(String::from).to_vec();
    arguments.extend(addresses.iter().map(Vaddr::to_string));
    let answers: Vec<Answer> = serde_json::from_str(&shop.llvm("llvm-symbolizer", &arguments)?).unwrap();
    assert_eq!(answers.len(), addresses.len());
    for (&vaddr, answer) in addresses.iter().zip(&answers) {
        let expected: Vec<_> = answer.symbol.iter().filter_map(LlvmFrame::to_model).collect();
        assert_eq!(object.frames(vaddr), expected, "{source} {target} {options:?} at {vaddr:#x}");
    }
    assert_eq!(object.dwarf_error(), None);
    addresses.iter().map(|&vaddr| object.frames(vaddr).len()).max()
}

#[test]
fn frames_equal_llvms_on_each_target() {
    for target in GFX9_TARGETS {
        let Some(depth) = compare("gemm.hip", target, &[]) else { return };
        assert_eq!(depth, 3);
    }
}

#[test]
fn frames_equal_llvms_in_each_form_of_dwarf() {
    for options in [
        &["-gdwarf-5"][..],
        &["-gdwarf-4"],
        &["-gline-tables-only"],
        &["-O0"],
        &["-gdwarf-4", "-Xoffload-linker", "--compress-debug-sections=zlib"],
        &["-gdwarf-5", "-Xoffload-linker", "--compress-debug-sections=zstd"],
    ] {
        let Some(depth) = compare("elementwise.hip", "gfx942", options) else { return };
        assert_eq!(depth, 2);
    }
}

#[test]
fn an_unlinked_object_has_the_frames_of_the_linked_one() {
    let shop = Workshop::new();
    for version in ["-gdwarf-4", "-gdwarf-5"] {
        let Some(unlinked) = shop.compile_unlinked("elementwise.hip", &[version, "-ffunction-sections"]) else {
            return;
        };
        let [linked, unlinked] = [shop.object("k.hsaco"), unlinked].map(|object| {
            let addresses = named(&object, "_Z4geluf").range.clone().step_by(4);
            addresses.map(|vaddr| object.frames(vaddr)).collect::<Vec<_>>()
        });
        assert!(linked.iter().any(|frames| frames.len() == 2));
        assert_eq!(unlinked, linked);
    }
}

#[test]
fn damaged_dwarf_is_reported_and_the_code_stays() {
    for section in [".debug_info", ".debug_abbrev", ".debug_line"] {
        let shop = Workshop::new();
        let Some(sound) = shop.compile("gemm.hip", "gfx942", &[]) else { return };
        shop.write("junk", [0xee; 64]);
        let Some(_) = shop.llvm("llvm-objcopy", &[&format!("--update-section={section}=junk"), "k.hsaco"]) else {
            return;
        };
        let damaged = shop.object("k.hsaco");
        let gemm = named(&damaged, GEMM);
        assert_eq!(damaged.frames(gemm.range.start), []);
        assert!(damaged.dwarf_error().expect(section).to_string().starts_with("the debug information is damaged"));
        assert_eq!(damaged.disassemble(gemm), sound.disassemble(gemm));
    }
}
