//! The comment that opens each file in `sql/`. `docs/queries.md` describes its entries.

use std::collections::HashMap;

use anyhow::{Context, Result};

use super::Parameter;
use crate::model::Enumeration;
use crate::tables::Unit;

#[derive(Debug, Default)]
pub struct Header {
    /// The first paragraph is the summary.
    pub paragraphs: Vec<String>,
    /// Options, as typed after the source.
    pub examples: Vec<String>,
    pub parameters: Vec<Parameter>,
    pub columns: Vec<ResultColumn>,
    pub legends: Vec<Legend>,
    /// The kind of recording without which it has no rows.
    pub needs: Option<String>,
    /// Where the `table` format stops unless a limit is given.
    pub rows: Option<usize>,
    /// The CTE whose `capture_id` names the only captures that it needs more of than the index holds.
    pub opens: Option<String>,
}

/// A line under the `table` format.
#[derive(Debug)]
pub struct Legend {
    /// It is left out unless this column has a value.
    pub column: Option<String>,
    pub text: String,
}

#[derive(Debug, Default)]
pub struct ResultColumn {
    pub name: String,
    pub description: String,
    pub unit: Option<Unit>,
    /// A table shows it once, above the rows, if they all agree.
    pub is_heading: bool,
    /// A table leaves it out first when room is short.
    pub is_detail: bool,
    /// A detail, unless it tells apart rows that agree in the column before it.
    pub is_tiebreak: bool,
    /// A new table starts where it changes.
    pub is_section: bool,
    /// A table gives it lines of its own, under its row.
    pub is_below: bool,
}

impl Header {
    /// Also returns the SQL that follows.
    pub fn parse(text: &str) -> Result<(Self, &str)> {
        let length = text.split_inclusive('\n').take_while(|line| line.starts_with("--")).map(str::len).sum();
        let (comment, body) = text.split_at(length);
        let mut header = Self::default();
        for entry in entries(comment) {
            match entry.split_once(": ") {
                Some(("example", options)) => header.examples.push(options.to_owned()),
                Some(("param", rest)) => header.parameters.push(Parameter::parse(rest)?),
                Some(("column", rest)) => header.columns.push(ResultColumn::parse(rest)?),
                Some(("legend", rest)) => header.legends.push(Legend::parse(rest)),
                Some(("needs", needs)) => header.needs = Some(needs.to_owned()),
                Some(("rows", rows)) => header.rows = Some(rows.parse().context("`rows` takes a number")?),
                Some(("opens", cte)) => header.opens = Some(cte.to_owned()),
                _ => header.paragraphs.push(entry),
            }
        }
        Ok((header, body.trim()))
    }

    pub fn column(&self, name: &str) -> Option<&ResultColumn> {
        self.columns.iter().find(|column| column.name == name)
    }

    pub fn summary(&self) -> &str {
        self.paragraphs.first().map_or("", String::as_str)
    }
}

/// An entry starts at a key or after an empty line, and other lines continue it.
fn entries(comment: &str) -> Vec<String> {
    const KEYS: [&str; 7] = ["example: ", "param: ", "column: ", "legend: ", "needs: ", "rows: ", "opens: "];
    let mut entries = vec![Vec::new()];
    for line in comment.lines().map(|line| line.trim_start_matches('-').trim()) {
        match entries.last_mut() {
            Some(entry) if !line.is_empty() && !KEYS.iter().any(|key| line.starts_with(key)) => entry.push(line),
            _ => entries.push(vec![line]),
        }
    }
    entries.iter().map(|lines| lines.join(" ").trim().to_owned()).filter(|entry| !entry.is_empty()).collect()
}

/// The parts of `name (attributes) description`.
fn declaration(text: &str) -> Result<(String, &str, String)> {
    let (name, rest) = text.split_once(' ').with_context(|| format!("`{text}` has no description"))?;
    let (attributes, description) = bracketed(rest);
    Ok((name.to_owned(), attributes, description))
}

/// What is in the brackets that open a text, if any do, and the rest.
fn bracketed(text: &str) -> (&str, String) {
    let (inside, rest) = text.strip_prefix('(').and_then(|rest| rest.split_once(')')).unwrap_or(("", text));
    (inside, rest.trim().to_owned())
}

impl Legend {
    fn parse(text: &str) -> Self {
        let (column, text) = bracketed(text);
        Self { column: (!column.is_empty()).then(|| column.to_owned()), text }
    }
}

impl Parameter {
    fn parse(text: &str) -> Result<Self> {
        let (name, kind, description) = declaration(text)?;
        Self::new(name, kind, description)
    }
}

impl ResultColumn {
    fn parse(text: &str) -> Result<Self> {
        let (name, attributes, description) = declaration(text)?;
        let mut column = Self { name, description, ..Self::default() };
        for attribute in attributes.split_terminator(',').map(str::trim) {
            match attribute {
                "heading" => column.is_heading = true,
                "tiebreak" => column.is_tiebreak = true,
                "section" => column.is_section = true,
                "below" => column.is_below = true,
                "detail" => column.is_detail = true,
                unit => column.unit = Some(Unit::from_name(unit).with_context(|| format!("`{unit}` is no unit"))?),
            }
        }
        Ok(column)
    }

    /// As in the fields of the dataset's tables.
    pub fn metadata(&self) -> HashMap<String, String> {
        let mut metadata = HashMap::from([("description".to_owned(), self.description.clone())]);
        metadata.extend(self.unit.map(|unit| ("unit".to_owned(), unit.to_string())));
        metadata
    }
}
