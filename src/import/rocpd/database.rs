//! Opens a database without touching it, and finds each process's tables.

use std::collections::BTreeSet;

use rusqlite::types::{FromSql, ValueRef};
use rusqlite::{Connection, OpenFlags, Row};
use url::Url;

use crate::import::{InputFile, sdk};
use crate::model::{Diagnostic, DiagnosticKind};

/// Every rocpd database has one such table for each suffix.
const PROCESS_TABLE: &str = "rocpd_info_process";

pub struct Database<'a> {
    pub file: &'a InputFile,
    connection: Connection,
    tables: BTreeSet<String>,
}

impl<'a> Database<'a> {
    pub fn open(file: &'a InputFile) -> Result<Self, Diagnostic> {
        let path = std::path::absolute(&file.location).map_err(|error| file.unreadable(error))?;
        let mut url = Url::from_file_path(path).map_err(|()| file.unreadable("its path is not valid"))?;
        // Read-only alone would still make lock and journal files beside it.
        url.set_query(Some("immutable=1"));
        let open = || -> rusqlite::Result<Self> {
            let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
            let connection = Connection::open_with_flags(url.as_str(), flags)?;
            // This makes SQLite read what is left of a cut file, which it otherwise refuses.
            connection.pragma_update(None, "writable_schema", true)?;
            let tables = (connection.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'")?)
                .query_map([], |row| row.get(0))?
                .collect::<rusqlite::Result<_>>()?;
            Ok(Self { file, connection, tables })
        };
        open().map_err(|error| file.unreadable(error))
    }

    pub fn processes(&self) -> Vec<Process<'_>> {
        let mut processes = Vec::new();
        for suffix in self.tables.iter().filter_map(|table| table.strip_prefix(PROCESS_TABLE)) {
            let unnamed = Process { database: self, suffix, guid: None, name: None };
            let mut guids = BTreeSet::new();
            // If this fails, the tables are read as one process's.
            let _ = unnamed.each("SELECT guid FROM {info_process}", |row| {
                guids.extend(get::<String>(row, "guid"));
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

    /// If the file is shorter than its header says.
    pub fn cut(&self) -> Option<Diagnostic> {
        let head = self.file.head().ok()?;
        let page_bytes = u16::from_be_bytes(*head.get(16..)?.first_chunk()?);
        let page_bytes = if page_bytes == 1 { 1 << 16 } else { u64::from(page_bytes) };
        let expected = page_bytes * u64::from(u32::from_be_bytes(*head.get(28..)?.first_chunk()?));
        let message =
            format!("is cut short at byte {} of {expected}; the rows that can be reached are kept", self.file.size);
        (self.file.size < expected).then(|| self.file.problem(DiagnosticKind::CutFile, message))
    }
}

#[derive(Clone)]
pub struct Process<'a> {
    database: &'a Database<'a>,
    suffix: &'a str,
    guid: Option<String>,
    /// `None` if it is the only one.
    pub name: Option<String>,
}

impl Process<'_> {
    pub fn has(&self, table: &str) -> bool {
        self.database.tables.contains(&self.table(table))
    }

    pub fn has_column(&self, table: &str, column: &str) -> bool {
        self.database.connection.column_exists(None, &*self.table(table), column).unwrap_or(false)
    }

    /// Visits the rows of a query in which `{name}` stands for the process's rows of that table. If a table is missing
    /// there are none. The database's own views are of no use, since their inner joins hide rows.
    pub fn each(&self, query: &str, mut visit: impl FnMut(&Row) -> anyhow::Result<()>) -> anyhow::Result<()> {
        let mut sql = String::new();
        for (position, part) in query.split(['{', '}']).enumerate() {
            if position % 2 == 0 {
                sql += part;
            } else if self.has(part) {
                let table = self.table(part).replace('"', "\"\"");
                sql += &format!("(SELECT * FROM \"{table}\" WHERE ?1 IS NULL OR guid = ?1)");
            } else {
                return Ok(());
            }
        }
        let mut statement = self.database.connection.prepare(&sql)?;
        let mut rows = statement.query([&self.guid])?;
        while let Some(row) = rows.next()? {
            visit(row)?;
        }
        Ok(())
    }

    /// Turns the database's own failure into a finding, since the rows before it are sound. Other errors pass.
    pub fn salvage(&self, what: &str, read: anyhow::Result<()>) -> anyhow::Result<Option<Diagnostic>> {
        let Err(error) = read else { return Ok(None) };
        let cause = error.downcast::<rusqlite::Error>()?;
        let message = format!("its {what} cannot all be read: {cause}; those before the damage are kept");
        Ok(self.database.cut().is_none().then(|| self.database.file.problem(DiagnosticKind::DamagedFile, message)))
    }

    fn table(&self, name: &str) -> String {
        format!("rocpd_{name}{}", self.suffix)
    }
}

/// `None` if the column is missing, null or of another type.
pub fn get<T: FromSql>(row: &Row, column: impl rusqlite::RowIndex) -> Option<T> {
    row.get(column).ok()
}

/// SQLite's integers are signed, so a large value is stored as text, or as the bits of a negative one.
pub fn unsigned(row: &Row, column: impl rusqlite::RowIndex) -> Option<u64> {
    match row.get_ref(column).ok()? {
        ValueRef::Integer(number) => Some(number.cast_unsigned()),
        ValueRef::Text(text) => str::from_utf8(text).ok()?.parse().ok(),
        _ => None,
    }
}
