//! A connection to a database that nobody vouches for. It reads stored values, and runs none of the file's own SQL.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::rc::Rc;

use itertools::Itertools;
use rusqlite::config::DbConfig;
use rusqlite::{OpenFlags, Params, PrepFlags, Result, Row, ffi};

use crate::interrupt;
use crate::model::limits;

/// How many steps SQLite takes between two calls of [`should_stop`].
const STRIDE: u16 = 10_000;

pub struct Connection {
    inner: rusqlite::Connection,
    /// What the running query may still take. Declared after the connection, so that it outlives it.
    steps_left: Rc<Cell<u64>>,
    most_steps: u64,
}

impl Connection {
    /// `bytes` is the size of the database.
    pub fn open(uri: &str, flags: OpenFlags, bytes: u64) -> Result<Self> {
        let most_steps = bytes.saturating_mul(limits::DATABASE_STEPS);
        let inner = rusqlite::Connection::open_with_flags(uri, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        let connection = Self { inner, steps_left: Rc::new(Cell::new(most_steps)), most_steps };
        let Self { inner, steps_left, .. } = &connection;
        // Repeated keys and pages that refer to each other make a query of a small file run for ever.
        // SAFETY: the handle is open, and the cell stays in place until after it is closed. Both keep to one thread.
        unsafe {
            let steps_left = Rc::as_ptr(steps_left).cast_mut().cast();
            ffi::sqlite3_progress_handler(inner.handle(), STRIDE.into(), Some(should_stop), steps_left);
        }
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
        Ok(connection)
    }

    pub fn each<E: From<rusqlite::Error>>(
        &self,
        sql: &str,
        parameters: impl Params,
        mut visit: impl FnMut(&Row) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        self.steps_left.set(self.most_steps);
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
            Some(&code) if self.steps_left.get() == 0 => {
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

unsafe extern "C" fn should_stop(steps_left: *mut c_void) -> c_int {
    // SAFETY: this is the pointer that `Connection::open` gave.
    let steps_left = unsafe { &*steps_left.cast::<Cell<u64>>() };
    steps_left.set(steps_left.get().saturating_sub(STRIDE.into()));
    (steps_left.get() == 0 || interrupt::check().is_err()).into()
}
