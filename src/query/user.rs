//! The user's own folder of queries, which are written and used like those of `sql/`.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs, io};

use anyhow::{Context, Result, bail, ensure};
use datafusion::sql::parser::{DFParser, Statement};
use datafusion::sql::resolve::resolve_table_references;
use datafusion::sql::sqlparser::ast;
use itertools::Itertools;

use super::answer::plain;
use super::{Invocation, SqlFile, UserFile, queries, script};

#[derive(Default)]
pub struct UserQueries {
    pub queries: Vec<SqlFile>,
    /// A line for each file that cannot be used.
    pub problems: Vec<String>,
}

/// Those of the program, and then the user's.
pub fn every_query() -> impl Iterator<Item = &'static SqlFile> {
    queries().iter().chain(&user_queries().queries)
}

pub fn query_named(name: &str) -> Option<&'static SqlFile> {
    every_query().find(|query| query.name == name)
}

pub fn user_queries() -> &'static UserQueries {
    static LOADED: LazyLock<UserQueries> = LazyLock::new(load);
    &LOADED
}

fn load() -> UserQueries {
    let given = env::var_os("WAVELAKE_QUERIES").map(PathBuf::from);
    let folder = given.clone().or_else(|| Some(dirs::config_dir()?.join("wavelake/queries")));
    let Some(folder) = folder.filter(|folder| folder != Path::new("")) else { return UserQueries::default() };
    let mut loaded = UserQueries::default();
    match files_in(&folder) {
        Ok(paths) => paths.iter().for_each(|path| loaded.add(path)),
        Err(error) if error.kind() == io::ErrorKind::NotFound && given.is_none() => {}
        Err(error) => loaded.problems.push(format!("cannot read the queries in {}: {error}", folder.display())),
    }
    loaded
}

/// Editors and macOS leave hidden files with the same extension.
fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let paths: Vec<_> = fs::read_dir(folder)?.map_ok(|entry| entry.path()).try_collect()?;
    let is_query = |path: &PathBuf| {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("sql"))
            && path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."))
    };
    Ok(paths.into_iter().filter(is_query).sorted().collect())
}

impl UserQueries {
    fn add(&mut self, path: &Path) {
        match self.read(path) {
            Ok(query) => self.queries.push(query),
            Err(error) => self.problems.push(format!("{} is left out: {error:#}", path.display())),
        }
    }

    fn read(&self, path: &Path) -> Result<SqlFile> {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase().replace('-', "_");
        ensure!(is_name(&name), "its name must be a letter and then letters, digits or _");
        ensure!(queries().iter().chain(&self.queries).all(|query| query.name != name), "`{name}` is a query already");
        ensure!(path.is_file(), "it is not a regular file");
        // Like the files that are part of the program, it lasts as long as the process.
        let text = script::read(crate::inputs::open(path)?)?.leak();
        let mut query = SqlFile::parse(name.leak(), text.trim_start())?;
        for (position, parameter) in query.header.parameters.iter().enumerate() {
            let is_taken = query.header.parameters[..position].iter().any(|other| other.name == parameter.name);
            ensure!(is_name(&parameter.name), "`{}` is no name for a parameter", parameter.name);
            ensure!(!is_taken && !Invocation::reserves(&parameter.name), "`{}` is an option already", parameter.name);
        }
        let [statement] = &script::split(text)[..] else { bail!("it must hold one statement") };
        let parsed = DFParser::parse_sql(text).map_err(plain)?.pop_front().context("it holds no statement")?;
        let Statement::Statement(inner) = &parsed else { bail!("it must be a `select`") };
        let ast::Statement::Query(select) = &**inner else { bail!("it must be a `select`") };
        let sources = resolve_table_references(&parsed, true)?.0.iter().map(|it| it.table().to_owned()).collect();
        query.body = statement.sql.trim_end();
        query.user = Some(UserFile { path: path.to_owned(), sources, has_limit: select.limit_clause.is_some() });
        Ok(query)
    }
}

fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_lowercase())
        && text.chars().all(|letter| letter.is_ascii_lowercase() || letter.is_ascii_digit() || letter == '_')
}
