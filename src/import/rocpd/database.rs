//! Finds each process's tables, and queries them.

use std::collections::{BTreeMap, BTreeSet};

use rusqlite::Row;
use rusqlite::types::{FromSql, ValueRef};

use super::connection::Connection;
use super::source::Source;
use crate::import::{InputFile, sdk};
use crate::model::{Diagnostic, DiagnosticKind};

/// Every rocpd database has one such table for each suffix.
const PROCESS_TABLE: &str = "rocpd_info_process";

pub struct Database<'a> {
    file: &'a InputFile,
    connection: Connection,
    /// Each with whether it is one, and no view.
    tables: BTreeMap<String, bool>,
    /// Declared after the connection, so that it outlives it.
    pub source: Source,
}

impl<'a> Database<'a> {
    pub fn open(file: &'a InputFile) -> Result<Self, Diagnostic> {
        let source = Source::new(file)?;
        let open = || -> rusqlite::Result<Self> {
            let connection = source.connect()?;
            let mut tables = BTreeMap::new();
            let query = "SELECT name, type = 'table' FROM sqlite_schema WHERE type IN ('table', 'view')";
            connection
                .each(query, [], |row| row.get(1).map(|is_table| tables.extend(text(row, 0).zip(Some(is_table)))))?;
            Ok(Self { file, connection, tables, source })
        };
        open().map_err(|error| file.unreadable(error))
    }

    pub fn processes(&self) -> Vec<Process<'_>> {
        let mut processes = Vec::new();
        let tables = self.tables.iter().filter(|&(_, &is_table)| is_table);
        for suffix in tables.filter_map(|(table, _)| table.strip_prefix(PROCESS_TABLE)) {
            let unnamed = Process { database: self, suffix, guid: None, name: None };
            let mut guids = BTreeSet::new();
            // If this fails, the tables are read as one process's.
            let _ = unnamed.each("SELECT guid FROM {info_process}", |row| {
                guids.extend(text(row, "guid"));
                Ok(())
            });
            if guids.is_empty() {
                processes.push(unnamed.clone());
            }
            processes.extend(guids.into_iter().map(|guid| Process { guid: Some(guid), ..unnamed.clone() }));
        }
        if processes.len() > 1 {
            for process in &mut processes {
                process.name = Some(process.guid.clone().unwrap_or_else(|| process.suffix.to_owned()));
            }
        }
        processes
    }

    pub fn process(&self, name: Option<&str>) -> Result<Process<'_>, Diagnostic> {
        let found = self.processes().into_iter().find(|process| process.name.as_deref() == name);
        found.ok_or_else(|| sdk::unknown_process(self.file))
    }
}

#[derive(Clone)]
pub struct Process<'a> {
    database: &'a Database<'a>,
    suffix: &'a str,
    pub guid: Option<String>,
    /// `None` if it is the only one.
    pub name: Option<String>,
}

impl Process<'_> {
    pub fn has(&self, table: &str) -> bool {
        self.database.tables.contains_key(&self.table(table))
    }

    pub fn has_column(&self, table: &str, column: &str) -> bool {
        self.database
            .connection
            .columns(&self.table(table))
            .is_ok_and(|columns| columns.iter().any(|name| name == column))
    }

    /// Visits the rows of a query in which `{name}` stands for the process's rows of that table. If a table is missing
    /// there are none. The database's own views are of no use, since their inner joins hide rows.
    pub fn each(&self, query: &str, visit: impl FnMut(&Row) -> anyhow::Result<()>) -> anyhow::Result<()> {
        let mut sql = String::new();
        for (position, part) in query.split(['{', '}']).enumerate() {
            if position % 2 == 0 {
                sql += part;
            } else if self.has(part) {
                let rows = self.database.connection.select_all(&self.table(part))?;
                sql += &format!("({rows} WHERE ?1 IS NULL OR guid = ?1)");
            } else {
                return Ok(());
            }
        }
        self.database.connection.each(&sql, [&self.guid], visit)
    }

    /// Whether a query gives a row. If it fails, reading those rows reports that.
    pub fn may_find(&self, query: &str) -> bool {
        let mut found = false;
        let read = self.each(&format!("{query} LIMIT 1"), |_| {
            found = true;
            Ok(())
        });
        found || read.is_err() && self.database.source.cut.is_none()
    }

    /// Turns the database's own failure into a finding, since the rows before it are sound. Other errors pass.
    pub fn salvage(&self, what: &str, read: anyhow::Result<()>) -> anyhow::Result<Option<Diagnostic>> {
        let Err(error) = read else { return Ok(None) };
        let cause = error.downcast::<rusqlite::Error>()?;
        let message = format!("its {what} cannot all be read: {cause}; those before the damage are kept");
        Ok(self.database.source.cut.is_none().then(|| self.database.file.problem(DiagnosticKind::DamagedFile, message)))
    }

    fn table(&self, name: &str) -> String {
        format!("rocpd_{name}{}", self.suffix)
    }
}

/// `None` if the column is missing, null or of another type.
pub fn get<T: FromSql>(row: &Row, column: impl rusqlite::RowIndex) -> Option<T> {
    row.get(column).ok()
}

/// SQLite does not check that text is UTF-8, and the profiler writes paths as the bytes that they are.
pub fn text(row: &Row, column: impl rusqlite::RowIndex) -> Option<String> {
    Some(String::from_utf8_lossy(row.get_ref(column).ok()?.as_bytes().ok()?).into_owned())
}

/// SQLite's integers are signed, so a large value is stored as text, or as the bits of a negative one.
pub fn unsigned(row: &Row, column: impl rusqlite::RowIndex) -> Option<u64> {
    match row.get_ref(column).ok()? {
        ValueRef::Integer(number) => Some(number.cast_unsigned()),
        ValueRef::Text(text) => str::from_utf8(text).ok()?.parse().ok(),
        _ => None,
    }
}
