//! `wavelake ingest`, mostly on changed copies of the bundled example.

mod captures;
mod code;
mod damage;
mod packed;
mod records;
mod sources;
mod totals;
mod viewer_folders;

const GEMM_CODE: &str = "in/generated/1000_gfx942_code_object_id_1.out";
const GEMM_TRACES: [&str; 2] =
    ["in/generated/1000_4242_shader_engine_0_1.att", "in/generated/1000_4242_shader_engine_1_1.att"];

const UNPLACED: &str = "select count(*) - count(code_id) from instructions";
const PROBLEMS: &str = "select kind from diagnostics where severity <> 'note' order by kind";
