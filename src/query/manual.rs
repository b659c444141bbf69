//! `docs/queries.md`, from the headers of the files in `sql/`.

use itertools::Itertools;

use super::{Parameter, ParameterKind, ResultColumn, SqlFile, queries, views};

/// The reference of all canned queries and views, in Markdown.
pub fn manual() -> String {
    let queries = queries().iter().map(query_section).join("\n");
    let views = views().iter().map(|view| section(view, "")).join("\n");
    include_str!("manual.md").replace("{queries}\n", &queries).replace("{views}\n", &views)
}

fn query_section(query: &SqlFile) -> String {
    let invocation = format!("    wavelake {} ds", query.name);
    let examples = query.header.examples.iter().map(|options| format!("{invocation} {options}\n")).join("");
    let needs = query.header.needs.iter().map(|needs| format!("It needs {needs}.\n\n")).join("");
    let mut usage = format!("{needs}{invocation}\n{examples}\n");
    if !query.header.parameters.is_empty() {
        let rows = query.header.parameters.iter().map(parameter_row).join("");
        usage += &format!("| Option | Meaning |\n|---|---|\n{rows}\n");
    }
    section(query, &usage)
}

fn section(file: &SqlFile, usage: &str) -> String {
    let description = file.header.paragraphs.join("\n\n");
    let rows = file.header.columns.iter().map(column_row).join("");
    let columns = format!("\n{usage}| Column | Unit | Meaning |\n|---|---|---|\n{rows}");
    format!("### {}\n\n{description}\n{}", file.name, if rows.is_empty() { "" } else { &columns })
}

fn parameter_row(Parameter { name, kind, default, description }: &Parameter) -> String {
    let choices = match (kind, default) {
        (ParameterKind::Flag, _) | (_, None) => String::new(),
        (ParameterKind::Choice(choices), Some(default)) if choices.first() == Some(default) => {
            format!(" One of `{}`; the first is the default.", choices.join("`, `"))
        }
        (_, Some(default)) => format!(" The default is `{default}`."),
    };
    format!("| `--{}` | {description}{choices} |\n", name.replace('_', "-"))
}

fn column_row(column: &ResultColumn) -> String {
    let unit = column.unit.map(|unit| unit.to_string()).unwrap_or_default();
    format!("| `{}` | {unit} | {} |\n", column.name, column.description)
}
