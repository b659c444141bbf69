//! The canned queries and views of `sql/`, and how each becomes one statement that needs only the tables.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use datafusion::common::ScalarValue;
use itertools::Itertools;
use regex::{Captures, Regex};

use super::{Filters, Header, Parameter, literal, parse_label};

#[derive(Debug)]
pub struct SqlFile {
    pub name: &'static str,
    pub header: Header,
    pub(super) body: &'static str,
    /// `None` for a file that is part of the program.
    pub user: Option<UserFile>,
}

/// What only a parser can tell of a user's SQL, which keeps to no house style.
#[derive(Debug)]
pub struct UserFile {
    pub path: PathBuf,
    pub(super) sources: Vec<String>,
    pub(super) has_limit: bool,
}

/// Those that are part of the program.
pub fn queries() -> &'static [SqlFile] {
    static QUERIES: LazyLock<Vec<SqlFile>> = LazyLock::new(|| load(include!(concat!(env!("OUT_DIR"), "/queries.rs"))));
    &QUERIES
}

/// Each comes after those that it uses.
pub fn views_in_order() -> Vec<&'static SqlFile> {
    views_behind(views().iter().map(|view| view.name))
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
    pub(super) fn parse(name: &'static str, text: &'static str) -> Result<Self> {
        let (header, body) = Header::parse(text).with_context(|| format!("in the header of {name}.sql"))?;
        Ok(Self { name, header, body, user: None })
    }

    pub fn body(&self) -> &str {
        self.body
    }

    /// Whether `--kernel` has anything to act on.
    pub fn takes_kernel(&self) -> bool {
        self.views().iter().any(|view| view.name == Filters::VIEW)
    }

    pub(super) fn expanded(&self, filters: &Filters) -> String {
        with_views(self.body, &self.views(), filters.condition().as_deref())
    }

    /// One statement that needs only the tables, and keeps to the rows of `chosen_kernels` that meet the condition.
    pub fn expanded_where(&self, condition: &str) -> String {
        with_views(self.body, &self.views(), Some(condition))
    }

    /// The SQL, with other text for each of this query's parameters.
    pub fn substituted(&self, sql: &str, text: impl Fn(&Parameter) -> String) -> String {
        substituted(sql, |name| self.header.parameters.iter().find(|parameter| parameter.name == name).map(&text))
    }

    fn views(&self) -> Vec<&'static Self> {
        match &self.user {
            Some(file) => views_behind(file.sources.iter().map(String::as_str)),
            None => views_behind(sources(self.body)),
        }
    }
}

/// The SQL, with the views that it uses written out in front as CTEs.
pub(super) fn expanded(sql: &str, filters: &Filters) -> String {
    with_views(sql, &views_behind(sources(sql)), filters.condition().as_deref())
}

fn with_views(sql: &str, views: &[&SqlFile], condition: Option<&str>) -> String {
    if views.is_empty() {
        return sql.to_owned();
    }
    let body = |view: &SqlFile| match condition.filter(|_| view.name == Filters::VIEW) {
        Some(condition) => format!("select * from (\n{}\n) as every_kernel\nwhere {condition}", indented(view.body)),
        None => view.body.to_owned(),
    };
    let ctes = views.iter().map(|view| format!("{} as (\n{}\n)", view.name, indented(&body(view)))).join(",\n");
    match after_keyword(sql, "with").map(|own_ctes| (own_ctes, after_keyword(own_ctes, "recursive"))) {
        Some((_, Some(own_ctes))) => format!("with recursive {ctes},\n{own_ctes}"),
        Some((own_ctes, None)) => format!("with {ctes},\n{own_ctes}"),
        None => format!("with {ctes}\n{sql}"),
    }
}

fn after_keyword<'a>(sql: &'a str, keyword: &str) -> Option<&'a str> {
    let (first, rest) = sql.split_once(char::is_whitespace)?;
    first.eq_ignore_ascii_case(keyword).then(|| rest.trim_start())
}

/// What SQL in the style of `sql/` reads from. This is much quicker than parsing it.
fn sources(sql: &str) -> impl Iterator<Item = &str> {
    let words = sql.split(|letter: char| letter.is_whitespace() || "(),".contains(letter));
    let pairs = words.filter(|word| !word.is_empty()).tuple_windows();
    pairs.filter_map(|(keyword, name)| matches!(keyword, "from" | "join").then_some(name))
}

/// The views among the names, and those that they use. Each comes after those that it uses.
fn views_behind<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'static SqlFile> {
    fn add(name: &str, used: &mut Vec<&'static SqlFile>) {
        if let Some(view) = views().iter().find(|view| view.name == name)
            && used.iter().all(|known| known.name != name)
        {
            sources(view.body).for_each(|name| add(name, used));
            used.push(view);
        }
    }
    let mut used = Vec::new();
    names.for_each(|name| add(name, &mut used));
    used
}

/// Replaces each `$name` for which there is a text, outside quotes and comments.
fn substituted(sql: &str, text: impl Fn(&str) -> Option<String>) -> String {
    let placeholder = Regex::new(r#"'[^']*'|"[^"]*"|--.*|(?s:/\*.*?\*/)|\$(\w+)"#).expect("the pattern is valid");
    let replace = |found: &Captures| found.get(1).and_then(|name| text(name.as_str())).unwrap_or(found[0].to_owned());
    placeholder.replace_all(sql, replace).into_owned()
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
    pub(super) fn sql(&self) -> Result<String> {
        let can_filter = self.filters.kernel.is_none() || self.query.takes_kernel();
        ensure!(can_filter, "`{}` cannot choose kernels, since it does not join {}", self.query.name, Filters::VIEW);
        let sql = self.query.expanded(&self.filters);
        Ok(match self.limit.filter(|&limit| limit > 0) {
            None => sql,
            Some(limit) if self.query.user.as_ref().is_some_and(|file| file.has_limit) => {
                format!("select * from (\n{sql}\n) as limited\nlimit {limit}")
            }
            Some(limit) => format!("{sql}\nlimit {limit}"),
        })
    }

    /// [`Self::sql`] for use where no scope keeps it to the chosen captures.
    pub(super) fn unscoped_sql(&self) -> Result<String> {
        let can_filter =
            self.filters.labels.is_empty() && self.filters.captures.is_empty() || self.query.takes_kernel();
        ensure!(
            can_filter,
            "in SQL, `{}` cannot choose captures, since it does not join {}",
            self.query.name,
            Filters::VIEW
        );
        self.sql()
    }

    /// The query up to the CTE of [`Header::opens`], selecting that one's captures.
    pub(super) fn opened_sql(&self) -> Result<Option<String>> {
        let (Some(cte), body) = (&self.query.header.opens, self.query.body) else { return Ok(None) };
        let end = body.find(&format!("\n{cte} as (")).and_then(|start| Some(start + body[start..].find("\n)")?));
        let front = &body[..end.with_context(|| format!("`{}` has no CTE `{cte}`", self.query.name))?];
        Ok(Some(expanded(&format!("{front}\n)\nselect cast(capture_id as bigint) from {cte}"), &self.filters)))
    }

    pub(super) fn values(&self) -> BTreeMap<String, ScalarValue> {
        self.arguments.clone().into_iter().chain(self.filters.values()).collect()
    }

    /// A script with the same answer, for the user to run and change. Its values are written as literals.
    pub fn script(&self) -> Result<String> {
        let values = self.values();
        let sql = substituted(&self.unscoped_sql()?, |name| values.get(name).map(literal));
        Ok(format!("-- {}\n{sql};\n", self.query.header.summary()))
    }
}
