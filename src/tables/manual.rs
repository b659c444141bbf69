//! `docs/tables.md`, from the declarations.

use itertools::Itertools;

use super::{ALL, CAPTURE_ID, Column, Role, Table};

/// The reference of all tables, in Markdown.
pub fn manual() -> String {
    let introduction = format!(
        "# Tables\n\n<!-- Generated from src/tables. `UPDATE_DOCS=1 cargo test` writes it again. -->\n\n\
         Every table starts with `capture_id` (bigint). {} Join on both: `a.capture_id = b.capture_id and \
         a.code_id = b.code_id`. Ids are below 2^53. Cycles compare only within one `trace_id`. A type that ends in \
         `?` can be null, which means that it was not measured.\n",
        CAPTURE_ID.description()
    );
    [introduction].into_iter().chain(ALL.iter().map(|table| section(table))).join("\n")
}

fn section(table: &Table) -> String {
    let rows = table.columns.iter().skip(1).map(row).join("");
    let header = "| Column | Type | Unit | Meaning |\n|---|---|---|---|";
    let detail =
        if table.role == Role::Detail { " This is detail, which `--rollups-only` and `prune` drop." } else { "" };
    format!("## {}\n\n{}{detail}\n\n{header}\n{rows}", table.name, table.description())
}

fn row(column: &Column) -> String {
    let nullable = if column.nullable { "?" } else { "" };
    let unit = column.unit.map(|unit| unit.to_string()).unwrap_or_default();
    let mut meaning = column.description();
    if !column.choices.is_empty() {
        meaning += &format!(" One of `{}`.", column.choices.join("`, `"));
    }
    format!("| `{}` | {}{nullable} | {unit} | {meaning} |\n", column.name, column.column_type)
}
