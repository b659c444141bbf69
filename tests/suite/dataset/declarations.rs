//! The tables explain themselves.

use wavelake::tables::{Column, ColumnType, Unit};

use super::*;

/// Numbers that measure nothing, besides those that end in `_id` or `_hash`. A new one is added here or gets a unit.
const NOT_MEASURES: &[&str] = &[
    "shader_engine",
    "cu",
    "traced_cu",
    "simd",
    "slot",
    "workgroup",
    "seq",
    "slice",
    "depth",
    "nest_order",
    "last_nest_order",
    "first_line",
    "last_line",
    "entry",
    "iteration",
    "launch_round",
    "line",
    "column_number",
    "counter",
    "markers.value",
    "pc_samples.workgroup_x",
    "pc_samples.workgroup_y",
    "pc_samples.workgroup_z",
    "wave_in_workgroup",
    "chiplet",
    "shader_array",
    "workgroup_slot",
    "arbiter_issue",
    "arbiter_stall",
];

#[test]
fn the_manual_is_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/tables.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, tables::manual()).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == tables::manual(), "docs/tables.md is stale: run with UPDATE_DOCS=1");
}

fn is_measure(table: &Table, column: &Column) -> bool {
    let qualified = format!("{}.{}", table.name, column.name);
    matches!(column.column_type, ColumnType::Integer | ColumnType::Real)
        && !["_id", "_hash"].iter().any(|suffix| column.name.ends_with(suffix))
        && !NOT_MEASURES.iter().any(|&name| name == column.name || name == qualified)
}

#[test]
fn every_column_has_a_description_and_every_measure_a_unit() {
    let suffixes = [("_ns", Unit::Nanoseconds), ("_bytes", Unit::Bytes), ("time", Unit::Cycles)];
    for table in tables::ALL {
        for (column, field) in table.columns.iter().zip(table.schema().fields()) {
            let place = format!("{}.{}", table.name, column.name);
            assert!(field.metadata()["description"].ends_with('.'), "{place} needs a sentence");
            let has_unit = field.metadata().contains_key("unit");
            assert_eq!(has_unit, is_measure(table, column), "{place} needs a unit or a place in NOT_MEASURES");
            if let Some(&(_, unit)) = suffixes.iter().find(|(suffix, _)| column.name.ends_with(suffix)) {
                assert_eq!(column.unit, Some(unit), "{place}");
            }
        }
    }
}
