//! An init script that gives DuckDB the dataset's tables, the views, and the canned queries as table macros.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::Request;
use crate::dataset::{Access, Bucket, Snapshot};
use crate::query::{Filters, Parameter, ParameterKind, Session, SqlFile, every_query, literal, views_in_order};
use crate::tables::{self, ColumnType, Table};

const PRELUDE: &str = include_str!("duckdb.sql");

const FILTERS: &str = "with wavelake_filters as (
    select wavelake_pattern(kernel) as pattern, wavelake_list(label) as wanted, wavelake_list(capture) as ids
)
";

/// The filters, over the arguments that [`FILTERS`] holds.
const CONDITION: &str = r"(
    select
        (pattern is null or kernel ilike pattern escape '\' or symbol ilike pattern escape '\')
        and (len(ids) = 0 or list_contains(ids, cast(capture_id as varchar)))
        and list_has_all(coalesce(
            (select list(key || '=' || value) from labels where labels.capture_id = every_kernel.capture_id), []
        ), wanted)
    from wavelake_filters
)";

pub fn write(session: &Session, request: &Request) -> Result<()> {
    let only_captures = request.filters.kernel.is_none() && request.dispatches.is_empty();
    ensure!(only_captures, "--to duckdb takes whole captures: choose them with --label and --capture");
    let snapshot = session.dataset().snapshot()?.only(|capture| request.filters.admits(capture));
    let is_filtered = !request.filters.labels.is_empty() || !request.filters.captures.is_empty();
    ensure!(snapshot.captures().len() > 0 || !is_filtered, "no capture matches {}", request.filters);
    let mut statements: Vec<_> = tables::ALL.iter().map(|table| table_view(table, &snapshot)).try_collect()?;
    statements.extend(views_in_order().iter().map(|view| temporary_view(view.name, view.body())));
    statements.extend(every_query().map(table_macro));
    let settings = session.dataset().bucket().map(Bucket::access).map(s3_settings).unwrap_or_default();
    let script = format!("{PRELUDE}\n{settings}{}", statements.join("\n"));
    request.files.write_one("wavelake.duckdb.sql", |out| Ok(out.write_text(&script)?))
}

/// The keys stay out of the script: DuckDB takes them from the `AWS_*` variables, or from a secret of the user's.
fn s3_settings(Access { endpoint, region, .. }: &Access) -> String {
    let mut settings = vec![("s3_region", quoted(region))];
    if let Some((scheme, host)) = endpoint.as_ref().and_then(|url| url.trim_end_matches('/').split_once("://")) {
        let use_ssl = (scheme == "https").to_string();
        settings.extend([("s3_endpoint", quoted(host)), ("s3_url_style", quoted("path")), ("s3_use_ssl", use_ssl)]);
    }
    settings.iter().map(|(name, value)| format!("set {name} = {value};\n")).join("") + "\n"
}

/// Temporary, so that a database that is opened with the script stays as it was.
fn temporary_view(name: &str, select: &str) -> String {
    format!("create or replace temp view {name} as\n{select};\n")
}

/// The files are listed, since a folder can also hold some that were never committed or are replaced.
fn table_view(table: &Table, snapshot: &Snapshot) -> Result<String> {
    let files: Vec<_> = snapshot.files(table)?.iter().map(|file| path_literal(&file.path)).try_collect()?;
    let select = if files.is_empty() {
        let nulls =
            table.columns.iter().map(|it| format!("cast(null as {}) as {}", type_name(it.column_type), it.name));
        format!("select {} where false", nulls.format(", "))
    } else {
        // A folder named `a=b` would otherwise add a column.
        format!("from read_parquet([\n    {}\n], hive_partitioning = false)", files.join(",\n    "))
    };
    Ok(temporary_view(table.name, &select))
}

fn type_name(column_type: ColumnType) -> String {
    match column_type {
        ColumnType::Mask => "ubigint".to_owned(),
        ColumnType::Timestamp => "timestamptz".to_owned(),
        other => other.to_string(),
    }
}

/// DuckDB reads a path as a pattern, and as it stands only if that matches nothing. A pattern cannot hold a backslash.
fn path_literal(path: &Path) -> Result<String> {
    let text = path.to_str().with_context(|| format!("DuckDB needs a path in UTF-8, not {}", path.display()))?;
    let can_be_pattern = cfg!(windows) || !text.contains('\\');
    let escape = |letter: char| {
        if can_be_pattern && "*?[".contains(letter) { format!("[{letter}]") } else { letter.to_string() }
    };
    Ok(quoted(&text.chars().map(escape).join("")))
}

fn quoted(text: &str) -> String {
    literal(&text.into())
}

/// The query goes through `query()` as text: in a macro's own body, a parameter would hide the column of its name.
fn table_macro(query: &SqlFile) -> String {
    let declared = query.header.parameters.iter().map(|parameter| {
        let default = parameter.default.as_deref().map_or("null".to_owned(), quoted);
        format!("\"{}\" := {default}", parameter.name)
    });
    // A query that filters cannot act on does not take them, so that DuckDB refuses them.
    let (filters, with) = if query.takes_kernel() { (&Filters::NAMES[..], FILTERS) } else { (&[][..], "") };
    let declared = declared.chain(filters.iter().map(|name| format!("{name} := null"))).join(", ");
    // No SQL holds a NUL, so it can mark where text ends and an argument begins.
    let marked =
        query.substituted(&query.expanded_where(CONDITION), |parameter| format!("\0{}\0", argument(parameter)));
    let parts = marked.split('\0').enumerate().map(|(at, part)| if at % 2 == 0 { quoted(part) } else { part.into() });
    let sql = parts.format(", ");
    format!(
        "create or replace temp macro {}({declared}) as table\n\
         {with}select columns(lambda name: name <> 'note') from query(concat({sql}));\n",
        query.name
    )
}

/// An expression that gives the argument as SQL, with its type.
fn argument(Parameter { name, kind, .. }: &Parameter) -> String {
    let value = format!("\"{name}\"");
    let (value, type_name) = match kind {
        ParameterKind::Flag => (value, "boolean"),
        ParameterKind::Text => (value, "varchar"),
        ParameterKind::Integer => (value, "bigint"),
        ParameterKind::Number => (value, "double"),
        ParameterKind::Choice(choices) => {
            let list = choices.iter().map(|choice| quoted(choice)).join(", ");
            let complaint = quoted(&format!("`{name}` takes one of {}", choices.join(", ")));
            (format!("case when {value} in ({list}) then {value} else error({complaint}) end"), "varchar")
        }
    };
    format!("wavelake_literal({value}, '{type_name}')")
}
