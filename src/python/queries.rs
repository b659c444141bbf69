//! The canned queries as methods: their keywords and docstrings, and the request that a call makes.

use std::collections::BTreeMap;

use itertools::Itertools;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::errors::{QueryError, raise};
use super::values::{Labels, as_typed, capture_ids};
use crate::query::output::text::wrapped;
use crate::query::{Parameter, ParameterKind, Request, ScalarValue, SqlFile, every_query, query_named};

/// What every canned query takes. Each is `None` by default.
const COMMON: [(&str, &str); 4] = [
    ("kernel", "Only kernels whose name or symbol contains this, in any case; * matches any text."),
    ("labels", "Only captures with all of these labels."),
    ("captures", "Only the captures with these ids."),
    ("limit", "At most this many rows."),
];

const DOCSTRING_WIDTH: usize = 100;

/// Keywords, each with its default.
type Keywords = Vec<(String, Py<PyAny>)>;

/// The docstring and the keywords of each canned query, by its name.
#[pyfunction]
pub fn describe_queries(py: Python<'_>) -> PyResult<BTreeMap<&'static str, (String, Keywords)>> {
    let describe = |query: &'static SqlFile| {
        let own = query.header.parameters.iter().map(|it| Ok((it.keyword(), default(py, it)?)));
        let common = COMMON.iter().map(|&(name, _)| PyResult::Ok((name.to_owned(), py.None())));
        Ok((query.name, (docstring(query), own.chain(common).try_collect()?)))
    };
    every_query().map(describe).collect()
}

fn default(py: Python<'_>, parameter: &Parameter) -> PyResult<Py<PyAny>> {
    match parameter.value(None).map_err(raise::<QueryError>)? {
        ScalarValue::Boolean(flag) => flag.into_py_any(py),
        ScalarValue::Int64(number) => number.into_py_any(py),
        ScalarValue::Float64(number) => number.into_py_any(py),
        _ => parameter.default.as_deref().into_py_any(py),
    }
}

fn docstring(SqlFile { header, .. }: &SqlFile) -> String {
    let entry = |name: &str, text: &str| {
        format!("    {}", wrapped(&format!("{name}: {text}"), DOCSTRING_WIDTH).join("\n        "))
    };
    let own = header.parameters.iter().map(|it| match &it.kind {
        ParameterKind::Choice(all) => entry(&it.keyword(), &format!("{} One of {}.", it.description, all.join(", "))),
        _ => entry(&it.keyword(), &it.description),
    });
    let arguments = own.chain(COMMON.iter().map(|(name, text)| entry(name, text))).join("\n");
    let columns = header.columns.iter().map(|column| entry(&column.name, &column.description)).join("\n");
    let mut parts = header.paragraphs.iter().map(|text| wrapped(text, DOCSTRING_WIDTH).join("\n")).collect_vec();
    parts.push(format!("Args:\n{arguments}"));
    parts.extend((!columns.is_empty()).then(|| format!("Columns:\n{columns}")));
    parts.join("\n\n")
}

/// `None` stands for the default.
pub fn request(name: &str, arguments: Option<&Bound<'_, PyDict>>) -> PyResult<Request> {
    let unknown = || format!("there is no query `{name}`; there are {}", every_query().map(|it| it.name).join(", "));
    let query = query_named(name).ok_or_else(|| QueryError::new_err(unknown()))?;
    let mut request = Request::new(query).map_err(raise::<QueryError>)?;
    for (keyword, value) in arguments.into_iter().flatten() {
        let keyword: String = keyword.extract()?;
        let parameters = &query.header.parameters;
        match (keyword.as_str(), parameters.iter().find(|it| it.keyword() == keyword)) {
            (_, Some(parameter)) => {
                let value = parameter.value(as_typed(&value)?.as_deref()).map_err(raise::<PyValueError>)?;
                request.arguments.insert(parameter.name.clone(), value);
            }
            ("kernel", _) => request.filters.kernel = value.extract()?,
            ("labels", _) => {
                request.filters.labels = value.extract::<Option<Labels>>()?.into_iter().flat_map(|it| it.0).collect()
            }
            ("captures", _) if value.is_none() => {}
            ("captures", _) => request.filters.captures = capture_ids(&value)?,
            ("limit", _) => request.limit = value.extract()?,
            _ => {
                let known = parameters.iter().map(Parameter::keyword).chain(COMMON.map(|(name, _)| name.to_owned()));
                let known = known.collect_vec().join(", ");
                return Err(PyTypeError::new_err(format!("{name}() has no keyword `{keyword}`; it takes {known}")));
            }
        }
    }
    Ok(request)
}
