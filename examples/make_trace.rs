//! Makes `examples/trace` again: builds `examples/kernels`, and simulates one dispatch of each kernel.
//!
//! Run `cargo run --example make_trace`. It needs clang-22 and lld-22.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use wavelake::code_object::{CodeObject, demangle};
use wavelake::model::{CodeObjectId, CodeObjectLoad, Flow, Function};
use wavelake::trace::generate::{self, Branch, Listing, Plan};

const TARGET: &str = "gfx942";
const LDS_GRANULE_BYTES: u32 = 512;
/// These three stand in the file names for what rocprofv3 takes from the machine and the process.
const HOST: &str = "generated";
const PID: u32 = 1000;
const AGENT: u32 = 4242;
const SHADER_ENGINES: u64 = 2;

struct Dispatch {
    kernel: &'static str,
    /// The file that is compiled, then those that it includes.
    sources: &'static [&'static str],
    code_object_id: CodeObjectId,
    /// The simulation computes no values, so it is told where branches lead.
    steer: fn(&mut Plan, &Listing) -> Option<()>,
}

const DISPATCHES: [Dispatch; 3] = [
    Dispatch { kernel: "gemm", sources: &["gemm.hip", "tile.h", "device.h"], code_object_id: 1, steer: steer_gemm },
    Dispatch { kernel: "saxpy", sources: &["elementwise.hip", "device.h"], code_object_id: 2, steer: |_, _| Some(()) },
    Dispatch { kernel: "bias_gelu", sources: &["elementwise.hip", "device.h"], code_object_id: 2, steer: steer_gelu },
];

/// A depth of 512: 8 steps of 4 fragments.
fn steer_gemm(plan: &mut Plan, code: &Listing) -> Option<()> {
    let mut instructions = function(code, "gemm")?.instructions.iter();
    let outer_loop = instructions.rfind(|line| matches!(line.operation.flow, Flow::Branch { offset: ..0, .. }))?;
    plan.branches.insert(outer_loop.vaddr, Branch::Repeats(8));
    plan.trips = 4;
    // The one forward branch that a wave meets leads into the loops.
    plan.taken_chance = 1.0;
    Some(())
}

fn steer_gelu(plan: &mut Plan, code: &Listing) -> Option<()> {
    let call = function(code, "bias_gelu")?.instructions.iter().find(|line| line.operation.flow == Flow::Call)?;
    plan.destinations.insert(call.vaddr, function(code, "gelu")?.instructions.first()?.vaddr);
    Some(())
}

fn main() -> Result<()> {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples");
    let (kernels, trace) = (examples.join("kernels"), examples.join("trace"));
    for (dispatch, id) in DISPATCHES.iter().zip(1..) {
        let object = build(dispatch, &kernels, &trace.join(HOST))?;
        simulate(dispatch, id, &object, &trace.join(HOST)).context(dispatch.kernel)?;
        snapshot(dispatch.sources, &kernels, &trace.join(format!("ui_output_agent_{AGENT}_dispatch_{id}")))?;
    }
    Ok(())
}

fn build(dispatch: &Dispatch, kernels: &Path, folder: &Path) -> Result<CodeObject> {
    fs::create_dir_all(folder)?;
    let (source, built) = (kernels.join(dispatch.sources[0]), tempfile::NamedTempFile::new()?);
    let status =
        Command::new("sh").arg(kernels.join("build.sh")).arg(&source).arg(TARGET).arg(built.path()).status()?;
    ensure!(status.success(), "{} did not build", source.display());
    let bytes = fs::read(built.path())?;
    fs::write(folder.join(format!("{PID}_{TARGET}_code_object_id_{}.out", dispatch.code_object_id)), &bytes)?;
    Ok(CodeObject::parse(bytes.into())?)
}

fn simulate(dispatch: &Dispatch, dispatch_id: u64, object: &CodeObject, folder: &Path) -> Result<()> {
    let id = dispatch.code_object_id;
    let code = listing(object, id);
    let entry = function(&code, dispatch.kernel).context("there is no such kernel")?.instructions[0].vaddr;
    let lds_bytes = object.function_at(entry).and_then(|kernel| object.resources(kernel)?.static_lds_bytes);
    let mut plan = Plan {
        code_object: CodeObjectLoad { id, address: 0x7f00_0000_0000 + (id << 20), size: object.loaded_size() },
        workgroups: 6,
        resident_workgroups: 3,
        lds_granules: lds_bytes.unwrap_or(0).div_ceil(LDS_GRANULE_BYTES),
        other_cus: vec![0, 2, 3],
        trips: 8,
        ..Plan::new(entry)
    };
    (dispatch.steer)(&mut plan, &code).context("its code no longer has the expected branches")?;
    for engine in 0..SHADER_ENGINES {
        plan.seed = dispatch_id * SHADER_ENGINES + engine;
        let file = File::create(folder.join(format!("{PID}_{AGENT}_shader_engine_{engine}_{dispatch_id}.att")))?;
        generate::write(&code, &plan, file)?;
    }
    Ok(())
}

fn listing(object: &CodeObject, code_object_id: CodeObjectId) -> Listing {
    Listing::new(object.functions().iter().filter_map(|span| {
        let (first_code_id, symbol) = (span.range.start as i64, span.symbol.clone());
        Some(Function { code_object_id, first_code_id, symbol, instructions: object.disassemble(span)? })
    }))
}

fn function<'a>(code: &'a Listing, name: &str) -> Option<&'a Function> {
    let is_named = |symbol: &str| demangle(symbol).starts_with(&format!("{name}("));
    code.functions().iter().map(AsRef::as_ref).find(|function| function.symbol.as_deref().is_some_and(is_named))
}

/// Copies the sources as rocprofv3 does, under the path that `build.sh` gives them.
fn snapshot(sources: &[&str], kernels: &Path, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    let mut copies = serde_json::Map::new();
    for (number, &source) in sources.iter().enumerate() {
        let copy = format!("source_{number}_{source}");
        fs::copy(kernels.join(source), folder.join(&copy))?;
        copies.insert(source.to_owned(), copy.into());
    }
    Ok(fs::write(folder.join("snapshots.json"), json!({"/": {"kernels": copies}}).to_string())?)
}
