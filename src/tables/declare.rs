//! What a declaration is made of, and the macro that turns one into a row type, a builder and a description.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::{Field, Schema, SchemaRef};
use itertools::Itertools;

use super::ColumnType;
use crate::model::{Enumeration, enumeration};

enumeration! {
    pub enum Unit {
        Cycles = "cycles",
        SquareCycles = "cycles squared",
        Nanoseconds = "ns",
        Ticks = "ticks",
        Hertz = "Hz",
        Megahertz = "MHz",
        Bytes = "bytes",
        Count = "count",
        Samples = "samples",
        Address = "address",
    }
}

#[derive(Debug)]
pub struct Column {
    pub name: &'static str,
    pub column_type: ColumnType,
    pub nullable: bool,
    /// `None` for what measures nothing: ids, places, names and flags.
    pub unit: Option<Unit>,
    /// The names that an enumeration can take. Empty for other columns.
    pub choices: &'static [&'static str],
    pub(super) doc_lines: &'static [&'static str],
}

/// The first column of every table. The dataset fills it in, so builders lack it.
pub const CAPTURE_ID: Column = Column {
    name: "capture_id",
    column_type: ColumnType::Integer,
    nullable: false,
    unit: None,
    choices: &[],
    doc_lines: &["The capture that the row belongs to. Other ids hold only within it."],
};

impl Column {
    pub fn description(&self) -> String {
        joined(self.doc_lines)
    }

    fn field(&self) -> Field {
        let mut metadata = HashMap::from([("description".to_owned(), self.description())]);
        metadata.extend(self.unit.map(|unit| ("unit".to_owned(), unit.name().to_owned())));
        Field::new(self.name, self.column_type.arrow(), self.nullable).with_metadata(metadata)
    }
}

/// How a dataset treats a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// It has a row for each execution or sample, and others hold its sums. A capture can be stored without it, so
    /// no canned query reads it.
    Detail,
    /// It is small, and questions about it span captures, so the index holds a merged copy.
    Indexed,
}

#[derive(Debug)]
pub struct Table {
    pub name: &'static str,
    pub role: Role,
    /// [`CAPTURE_ID`] comes first.
    pub columns: &'static [Column],
    pub(super) doc_lines: &'static [&'static str],
}

impl Table {
    pub fn description(&self) -> String {
        joined(self.doc_lines)
    }

    /// Units and descriptions are in the field metadata.
    pub fn schema(&self) -> SchemaRef {
        Arc::new(Schema::new(self.columns.iter().map(Column::field).collect_vec()))
    }
}

fn joined(doc_lines: &[&str]) -> String {
    doc_lines.iter().map(|line| line.trim()).join(" ")
}

/// Rows of one table that wait to be written, with a buffer for each column.
pub trait Columns: Default + Send {
    const TABLE: &'static Table;
    type Row;

    fn push(&mut self, row: Self::Row);

    fn text_bytes(row: &Self::Row) -> usize;

    /// Empties the buffers into an array for each column after `capture_id`.
    /// An enumeration comes as a dictionary with `u8` keys.
    fn take_arrays(&mut self) -> Vec<ArrayRef>;
}

/// Declares `table_name: Builder of Row as Role { column: Type [Unit], ... }`. The role and the units are optional,
/// and the doc comments are the descriptions.
macro_rules! tables {
    ($(
        $(#[doc = $doc:literal])+
        $name:ident: $builder:ident of $row:ident $(as $role:ident)? {
            $($(#[doc = $column_doc:literal])+ $column:ident: $type:ty $([$unit:ident])?,)+
        }
    )+) => {$(
        $(#[doc = $doc])+
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct $row {
            $($(#[doc = $column_doc])+ pub $column: $type,)+
        }

        #[doc = concat!("The columns of `", stringify!($name), "`.")]
        #[derive(Default)]
        pub struct $builder {
            $(pub $column: <$type as $crate::tables::column::Value>::Buffer,)+
        }

        impl $crate::tables::Columns for $builder {
            const TABLE: &'static $crate::tables::Table = &$crate::tables::Table {
                name: stringify!($name),
                role: tables!(@role $($role)?),
                doc_lines: &[$($doc),+],
                columns: &[$crate::tables::CAPTURE_ID, $($crate::tables::Column {
                    name: stringify!($column),
                    column_type: <$type as $crate::tables::column::Value>::TYPE,
                    nullable: <$type as $crate::tables::column::Value>::NULLABLE,
                    choices: <$type as $crate::tables::column::Value>::CHOICES,
                    unit: tables!(@unit $($unit)?),
                    doc_lines: &[$($column_doc),+],
                }),+],
            };
            type Row = $row;

            #[inline]
            fn push(&mut self, row: $row) {
                $($crate::tables::column::Value::push(row.$column, &mut self.$column);)+
            }

            #[inline]
            fn text_bytes(row: &$row) -> usize {
                0 $(+ $crate::tables::column::Value::text_bytes(&row.$column))+
            }

            fn take_arrays(&mut self) -> Vec<arrow::array::ArrayRef> {
                vec![$(<$type as $crate::tables::column::Value>::take_array(&mut self.$column)),+]
            }
        }
    )+};
    (@role) => { $crate::tables::Role::Plain };
    (@role $role:ident) => { $crate::tables::Role::$role };
    (@unit) => { None };
    (@unit $unit:ident) => { Some($crate::tables::Unit::$unit) };
}
pub(super) use tables;
