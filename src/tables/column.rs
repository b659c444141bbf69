//! The Rust types that a column can have, and how each becomes an Arrow array.

use std::mem::take;
use std::sync::Arc;

use arrow::array::{
    ArrayRef, BooleanArray, DictionaryArray, Float64Array, Int64Array, NullBufferBuilder, StringArray,
    TimestampMicrosecondArray, UInt8Array, UInt64Array,
};
use arrow::datatypes::{DataType, TimeUnit};

use crate::model::{Enumeration, enumeration};

enumeration! {
    /// Named as in SQL.
    pub enum ColumnType {
        Integer = "bigint",
        Mask = "bigint unsigned",
        Real = "double",
        Boolean = "boolean",
        Text = "text",
        Timestamp = "timestamp",
    }
}

impl ColumnType {
    pub fn arrow(self) -> DataType {
        match self {
            Self::Integer => DataType::Int64,
            Self::Mask => DataType::UInt64,
            Self::Real => DataType::Float64,
            Self::Boolean => DataType::Boolean,
            Self::Text => DataType::Utf8,
            Self::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, Some(UTC.into())),
        }
    }
}

const UTC: &str = "UTC";

pub type Timestamp = chrono::DateTime<chrono::Utc>;

/// A Rust type that a table's field can have. `Option` makes the column nullable.
pub trait Value: Sized {
    const TYPE: ColumnType;
    const NULLABLE: bool;
    /// The names that an enumeration can take.
    const CHOICES: &'static [&'static str] = &[];

    type Buffer: Default + Extend<Self> + Send;

    fn push(self, buffer: &mut Self::Buffer);

    /// How much it holds besides its fixed size.
    #[inline]
    fn text_bytes(&self) -> usize {
        0
    }

    /// Leaves the buffer empty.
    fn take_array(buffer: &mut Self::Buffer) -> ArrayRef;
}

/// Nullable numbers in Arrow's layout, for columns that are too long to be converted afterwards.
#[derive(Debug)]
pub struct Numbers<T> {
    values: Vec<T>,
    validity: NullBufferBuilder,
}

impl<T> Default for Numbers<T> {
    fn default() -> Self {
        Self { values: Vec::new(), validity: NullBufferBuilder::new(0) }
    }
}

impl<T: Default> Numbers<T> {
    pub fn push_nulls(&mut self, count: usize) {
        self.validity.append_n_nulls(count);
        self.values.resize_with(self.values.len() + count, T::default);
    }

    #[inline]
    pub fn push(&mut self, value: Option<T>) {
        self.validity.append(value.is_some());
        self.values.push(value.unwrap_or_default());
    }
}

impl<T: Default> Extend<Option<T>> for Numbers<T> {
    /// Nulls are rare in long columns, so validity is appended a run at a time.
    fn extend<I: IntoIterator<Item = Option<T>>>(&mut self, values: I) {
        let Self { values: stored, validity } = self;
        let first_row = stored.len();
        stored.extend(values.into_iter().enumerate().map(|(position, value)| {
            value.unwrap_or_else(|| {
                validity.append_n_non_nulls(first_row + position - validity.len());
                validity.append_null();
                T::default()
            })
        }));
        validity.append_n_non_nulls(stored.len() - validity.len());
    }
}

/// Takes the values, and keeps room for a longer run of them.
fn take_values<T>(values: &mut Vec<T>) -> Vec<T> {
    std::mem::replace(values, Vec::with_capacity(2 * values.len()))
}

/// An enumeration travels as a dictionary, so that writing it hashes no strings.
fn dictionary<E: Enumeration>(keys: UInt8Array) -> ArrayRef {
    Arc::new(DictionaryArray::new(keys, Arc::new(StringArray::from(E::NAMES.to_vec()))))
}

macro_rules! values {
    ($([$($generics:tt)*] $type:ty: $column:ident, nullable $nullable:literal, $(choices $choices:expr,)? $(text $text:expr,)? in $buffer:ty => $array:expr;)+) => {$(
        impl<$($generics)*> Value for $type {
            const TYPE: ColumnType = ColumnType::$column;
            const NULLABLE: bool = $nullable;
            $(const CHOICES: &'static [&'static str] = $choices;)?
            type Buffer = $buffer;

            #[inline]
            fn push(self, buffer: &mut $buffer) {
                buffer.push(self);
            }

            $(fn text_bytes(&self) -> usize {
                let text: fn(&Self) -> &str = $text;
                text(self).len()
            })?

            fn take_array(buffer: &mut $buffer) -> ArrayRef {
                let convert: fn(&mut $buffer) -> ArrayRef = $array;
                convert(buffer)
            }
        }
    )+};
}

values! {
    [] i64: Integer, nullable false, in Vec<Self> => |rows| Arc::new(Int64Array::from(take_values(rows)));
    [] Option<i64>: Integer, nullable true, in Numbers<i64> => |rows| {
        Arc::new(Int64Array::new(take_values(&mut rows.values).into(), rows.validity.finish()))
    };
    [] u64: Mask, nullable false, in Vec<Self> => |rows| Arc::new(UInt64Array::from(take_values(rows)));
    [] f64: Real, nullable false, in Vec<Self> => |rows| Arc::new(Float64Array::from(take(rows)));
    [] Option<f64>: Real, nullable true, in Vec<Self> => |rows| Arc::new(Float64Array::from(take(rows)));
    [] bool: Boolean, nullable false, in Vec<Self> => |rows| Arc::new(BooleanArray::from(take(rows)));
    [] Option<bool>: Boolean, nullable true, in Vec<Self> => |rows| Arc::new(BooleanArray::from(take(rows)));
    [] String: Text, nullable false, text String::as_str, in Vec<Self> => |rows| Arc::new(StringArray::from(take(rows)));
    [] Option<String>: Text, nullable true, text |text| text.as_deref().unwrap_or_default(), in Vec<Self> => |rows| {
        Arc::new(StringArray::from(take(rows)))
    };
    [] Timestamp: Timestamp, nullable false, in Vec<Self> => |rows| {
        let micros = rows.drain(..).map(|time| time.timestamp_micros());
        Arc::new(TimestampMicrosecondArray::from_iter_values(micros).with_timezone(UTC))
    };
    [] Option<Timestamp>: Timestamp, nullable true, in Vec<Self> => |rows| {
        let micros = rows.drain(..).map(|time| Some(time?.timestamp_micros()));
        Arc::new(micros.collect::<TimestampMicrosecondArray>().with_timezone(UTC))
    };
    [E: Enumeration] E: Text, nullable false, choices E::NAMES, in Vec<Self> => |rows| {
        dictionary::<E>(UInt8Array::from_iter_values(rows.drain(..).map(|value| value.index() as u8)))
    };
    [E: Enumeration] Option<E>: Text, nullable true, choices E::NAMES, in Vec<Self> => |rows| {
        dictionary::<E>(rows.drain(..).map(|value| Some(value?.index() as u8)).collect())
    };
}
