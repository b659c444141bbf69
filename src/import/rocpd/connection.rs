//! A connection to a database that nobody vouches for. It reads stored values, and runs none of the file's own SQL.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use itertools::Itertools;
use rusqlite::config::DbConfig;
use rusqlite::{OpenFlags, Params, PrepFlags, Result, Row};

use crate::interrupt;
use crate::model::limits;

/// How many steps SQLite takes before it asks again whether to stop.
const STRIDE: u16 = 10_000;

pub struct Connection {
    inner: rusqlite::Connection,
    /// What the running query may still take.
    steps_left: Arc<AtomicU64>,
    most_steps: u64,
}

impl Connection {
    /// `bytes` is the size of the database.
    pub fn open(uri: &str, flags: OpenFlags, bytes: u64) -> Result<Self> {
        let most_steps = bytes.saturating_mul(limits::DATABASE_STEPS);
        let mut inner = rusqlite::Connection::open_with_flags(uri, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        let steps_left = Arc::new(AtomicU64::new(most_steps));
        let shared = steps_left.clone();
        // Repeated keys and pages that refer to each other make a query of a small file run for ever.
        let should_stop = move || {
            let left = shared.load(Relaxed).saturating_sub(STRIDE.into());
            shared.store(left, Relaxed);
            left == 0 || interrupt::check().is_err()
        };
        inner.progress_handler(STRIDE.into(), Some(should_stop))?;
        for (setting, value) in [
            (DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false),
            (DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false),
            (DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false),
            (DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true),
            // This makes SQLite read what is left of a cut file, which it otherwise refuses.
            (DbConfig::SQLITE_DBCONFIG_WRITABLE_SCHEMA, true),
        ] {
            inner.set_db_config(setting, value)?;
        }
        inner.pragma_update(None, "cell_size_check", true)?;
        Ok(Self { inner, steps_left, most_steps })
    }

    pub fn each<E: From<rusqlite::Error>>(
        &self,
        sql: &str,
        parameters: impl Params,
        mut visit: impl FnMut(&Row) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        self.steps_left.store(self.most_steps, Relaxed);
        let mut statement = self.inner.prepare_with_flags(sql, PrepFlags::SQLITE_PREPARE_NO_VTAB)?;
        let mut rows = statement.query(parameters)?;
        while let Some(row) = rows.next().map_err(|error| self.explain(error))? {
            visit(row)?;
        }
        Ok(())
    }

    /// Generated columns are not among them.
    pub fn columns(&self, table: &str) -> Result<Vec<String>> {
        // This refuses views and virtual tables, which the pragma would open.
        self.each(&format!("SELECT 1 FROM {} LIMIT 0", quoted(table)), [], |_| Ok::<_, rusqlite::Error>(()))?;
        let mut columns = Vec::new();
        self.each(&format!("PRAGMA table_info({})", quoted(table)), [], |row| {
            row.get("name").map(|name| columns.push(name))
        })?;
        Ok(columns)
    }

    /// The query of all that a table stores.
    pub fn select_all(&self, table: &str) -> Result<String> {
        Ok(format!("SELECT {} FROM {}", self.columns(table)?.iter().map(|name| quoted(name)).join(", "), quoted(table)))
    }

    fn explain(&self, error: rusqlite::Error) -> rusqlite::Error {
        match error.sqlite_error() {
            Some(&code) if self.steps_left.load(Relaxed) == 0 => {
                let message = format!("that takes more than the limit of {} steps a byte", limits::DATABASE_STEPS);
                rusqlite::Error::SqliteFailure(code, Some(message))
            }
            _ => error,
        }
    }
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}
