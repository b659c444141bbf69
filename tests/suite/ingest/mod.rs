//! `wavelake ingest`, mostly on changed copies of the bundled example.

pub mod captures;
mod code;
mod damage;
pub mod packed;
pub mod records;
mod sources;
mod totals;
mod viewer_folders;

pub const GEMM_CODE: &str = "in/generated/1000_gfx942_code_object_id_1.out";
pub const GEMM_TRACES: [&str; 2] =
    ["in/generated/1000_4242_shader_engine_0_1.att", "in/generated/1000_4242_shader_engine_1_1.att"];

pub const UNPLACED: &str = "select count(*) - count(code_id) from instructions";
const PROBLEMS: &str = "select kind from diagnostics where severity <> 'note' order by kind";
