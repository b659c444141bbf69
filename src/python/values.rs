//! Python's values, as arguments.

use std::collections::BTreeMap;
use std::path::PathBuf;

use itertools::Itertools;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping, PyString};

use crate::query::{ScalarValue, parse_label};

/// One path, or any iterable of them.
pub fn paths_of(value: &Bound<'_, PyAny>) -> PyResult<Vec<PathBuf>> {
    if value.is_instance_of::<PyString>() || value.hasattr("__fspath__")? {
        return Ok(vec![value.extract()?]);
    }
    value.try_iter()?.map(|path| path?.extract()).collect()
}

/// A mapping whose keys the command line could also name. Numbers become text.
pub struct Labels(pub BTreeMap<String, String>);

impl FromPyObject<'_, '_> for Labels {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let label = |item: Bound<'_, PyAny>| {
            let (key, value): (String, Bound<'_, PyAny>) = item.extract()?;
            let value = as_typed(&value)?.ok_or_else(|| PyTypeError::new_err(format!("the label `{key}` is None")))?;
            let label = parse_label(&format!("{key}={value}")).ok().filter(|(parsed, _)| *parsed == key);
            label.ok_or_else(|| PyValueError::new_err(format!("`{key}` is no key for a label: it is empty or has `=`")))
        };
        value.cast::<PyMapping>()?.items()?.iter().map(label).collect::<PyResult<_>>().map(Self)
    }
}

/// To the filters no id means every capture, which is not what an empty list says.
pub fn capture_ids(value: &Bound<'_, PyAny>) -> PyResult<Vec<i64>> {
    let ids: Vec<i64> = value.try_iter()?.map(|id| id?.extract()).try_collect()?;
    if ids.is_empty() {
        Err(PyValueError::new_err("the list of captures is empty; None chooses them all"))
    } else {
        Ok(ids)
    }
}

/// The values for the placeholders of a statement.
pub fn bound_values(values: Option<&Bound<'_, PyDict>>) -> PyResult<BTreeMap<String, ScalarValue>> {
    values.into_iter().flatten().map(|(name, value)| Ok((name.extract()?, scalar(&value)?))).collect()
}

/// As it would be typed on the command line.
pub fn as_typed(value: &Bound<'_, PyAny>) -> PyResult<Option<String>> {
    Ok(Some(scalar(value)?).filter(|scalar| !scalar.is_null()).map(|scalar| scalar.to_string()))
}

/// NumPy's scalars count as Python's, since a value often comes out of a data frame.
fn scalar(value: &Bound<'_, PyAny>) -> PyResult<ScalarValue> {
    let datetime = value.py().import("datetime")?.getattr("datetime")?;
    Ok(if value.is_none() {
        ScalarValue::Null
    } else if value.is_instance_of::<PyString>() {
        value.extract::<String>()?.into()
    } else if let Ok(flag) = value.extract::<bool>() {
        flag.into()
    } else if value.hasattr("__index__")? {
        value.extract::<i64>().map(Into::into).or_else(|_| value.extract::<u64>().map(Into::into))?
    } else if value.is_instance(&datetime)? {
        let seconds: f64 = value.call_method0("timestamp")?.extract()?;
        ScalarValue::TimestampMicrosecond(Some((seconds * 1e6).round() as i64), Some("UTC".into()))
    } else if let Ok(number) = value.extract::<f64>() {
        number.into()
    } else {
        let class = value.get_type().name()?;
        return Err(PyTypeError::new_err(format!("expected a str, number, bool, datetime or None, not {class}")));
    })
}
