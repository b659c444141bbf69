//! The canned queries and views of `sql/`, and how each becomes one statement that needs only the tables.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use datafusion::common::ScalarValue;
use itertools::Itertools;
use regex::{Captures, Regex};

use super::{Filters, Header, literal, parse_label};

#[derive(Debug)]
pub struct SqlFile {
    pub name: &'static str,
    pub header: Header,
    body: &'static str,
}

pub fn queries() -> &'static [SqlFile] {
    static QUERIES: LazyLock<Vec<SqlFile>> = LazyLock::new(|| load(include!(concat!(env!("OUT_DIR"), "/queries.rs"))));
    &QUERIES
}

pub fn views() -> &'static [SqlFile] {
    static VIEWS: LazyLock<Vec<SqlFile>> = LazyLock::new(|| load(include!(concat!(env!("OUT_DIR"), "/views.rs"))));
    &VIEWS
}

fn load(files: &[(&'static str, &'static str)]) -> Vec<SqlFile> {
    let files = files.iter().map(|(name, text)| SqlFile::parse(name, text));
    files.try_collect().expect("the files are part of the program, and its tests read them all")
}

impl SqlFile {
    fn parse(name: &'static str, text: &'static str) -> Result<Self> {
        let (header, body) = Header::parse(text).with_context(|| format!("in the header of {name}.sql"))?;
        Ok(Self { name, header, body })
    }

    pub(super) fn expanded(&self, filters: &Filters) -> String {
        expanded(self.body, filters)
    }

    fn filtered(&self, filters: &Filters) -> String {
        match filters.condition().filter(|_| self.name == Filters::VIEW) {
            Some(condition) => {
                format!("select * from (\n{}\n) as every_kernel\nwhere {condition}", indented(self.body))
            }
            None => self.body.to_owned(),
        }
    }
}

/// The SQL, with the views that it uses written out in front as CTEs.
pub(super) fn expanded(sql: &str, filters: &Filters) -> String {
    let mut used = Vec::new();
    collect_views(sql, &mut used);
    if used.is_empty() {
        return sql.to_owned();
    }
    let cte = |view: &&SqlFile| format!("{} as (\n{}\n)", view.name, indented(&view.filtered(filters)));
    let ctes = used.iter().map(cte).join(",\n");
    match sql.strip_prefix("with ") {
        Some(own_ctes) => format!("with {ctes},\n{own_ctes}"),
        None => format!("with {ctes}\n{sql}"),
    }
}

/// Each comes after those that it uses.
fn collect_views(sql: &str, used: &mut Vec<&'static SqlFile>) {
    let words = sql.split(|letter: char| letter.is_whitespace() || "(),".contains(letter));
    for (keyword, name) in words.filter(|word| !word.is_empty()).tuple_windows() {
        if matches!(keyword, "from" | "join")
            && let Some(view) = views().iter().find(|view| view.name == name)
            && used.iter().all(|known| known.name != name)
        {
            collect_views(view.body, used);
            used.push(view);
        }
    }
}

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("    {line}")).join("\n")
}

/// A canned query, with all that was asked of it.
#[derive(Debug)]
pub struct Request {
    pub query: &'static SqlFile,
    /// A value for each of its parameters.
    pub arguments: BTreeMap<String, ScalarValue>,
    pub filters: Filters,
    /// 0 asks for all rows.
    pub limit: Option<u32>,
}

impl Request {
    /// All rows, with no filter and the default of each parameter.
    pub fn new(query: &'static SqlFile) -> Result<Self> {
        let defaults = query.header.parameters.iter().map(|it| anyhow::Ok((it.name.clone(), it.value(None)?)));
        Ok(Self { query, arguments: defaults.try_collect()?, filters: Filters::default(), limit: None })
    }

    /// Sets a parameter or `kernel`, or adds a `label` or a `capture`, to a value as it would be typed.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let parameters = &self.query.header.parameters;
        match (name, parameters.iter().find(|parameter| parameter.name == name)) {
            (_, Some(parameter)) => drop(self.arguments.insert(name.to_owned(), parameter.value(Some(value))?)),
            ("kernel", _) => self.filters.kernel = Some(value.to_owned()),
            ("label", _) => self.filters.labels.push(parse_label(value).ok().context("`label` takes KEY=VALUE")?),
            ("capture", _) => self.filters.captures.push(value.parse().ok().context("`capture` takes an id")?),
            _ => {
                let known = parameters.iter().map(|it| it.name.as_str()).chain(Filters::NAMES).join(", ");
                bail!("`{}` has no parameter `{name}`; it takes {known}", self.query.name)
            }
        }
        Ok(())
    }

    /// It has placeholders for [`Self::values`].
    pub(super) fn sql(&self) -> String {
        let limit = self.limit.filter(|&limit| limit > 0).map(|limit| format!("\nlimit {limit}"));
        self.query.expanded(&self.filters) + &limit.unwrap_or_default()
    }

    pub(super) fn values(&self) -> BTreeMap<String, ScalarValue> {
        self.arguments.clone().into_iter().chain(self.filters.values()).collect()
    }

    /// A script with the same answer, for the user to run and change. Its values are written as literals.
    pub fn script(&self) -> String {
        let (sql, values) = (self.sql(), self.values());
        let placeholder = Regex::new(r"\$(\w+)").expect("the pattern is valid");
        let sql = placeholder.replace_all(&sql, |found: &Captures| match values.get(&found[1]) {
            Some(value) => literal(value),
            None => found[0].to_owned(),
        });
        format!("-- {}\n{sql};\n", self.query.header.summary())
    }
}
