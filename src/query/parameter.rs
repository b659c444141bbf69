//! The parameters that a canned query declares, and the values that they take.

use anyhow::{Context, Result, bail, ensure};
use datafusion::common::ScalarValue;

const RESERVED_IN_PYTHON: &str = "and as assert async await break class continue def del elif else except finally for \
    from global if import in is lambda nonlocal not or pass raise return self try while with yield";

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub kind: ParameterKind,
    /// As it would be typed. Without one the parameter is null.
    pub default: Option<String>,
    pub description: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    Flag,
    Choice(Vec<String>),
    Text,
    Integer,
    Number,
}

impl Parameter {
    /// `declared` is what stands in brackets in a header.
    pub(super) fn new(name: String, declared: &str, description: String) -> Result<Self> {
        let (kind, default) = declared.split_once('=').map_or((declared, None), |(kind, it)| (kind, Some(it.trim())));
        let (kind, implied) = match kind.trim() {
            "flag" if default.is_none() => (ParameterKind::Flag, Some("false")),
            "text" => (ParameterKind::Text, None),
            "integer" => (ParameterKind::Integer, None),
            "number" => (ParameterKind::Number, None),
            list if list.contains('|') => {
                let choices = || list.split('|').map(str::trim);
                (ParameterKind::Choice(choices().map(Into::into).collect()), choices().next())
            }
            _ => bail!("the parameter `{name}` needs `(flag)`, `(one|other)`, `(text)`, `(integer)` or `(number)`"),
        };
        let parameter = Self { name, kind, default: default.or(implied).map(Into::into), description };
        parameter.value(None).with_context(|| format!("in the default of `{}`", parameter.name))?;
        Ok(parameter)
    }

    /// Its name in Python.
    pub fn keyword(&self) -> String {
        let is_reserved = RESERVED_IN_PYTHON.split(' ').any(|word| word == self.name);
        if is_reserved { format!("{}_", self.name) } else { self.name.clone() }
    }

    /// The value of what was typed, or else the default.
    pub fn value(&self, typed: Option<&str>) -> Result<ScalarValue> {
        let text = typed.or(self.default.as_deref());
        let wrong = |wanted: &str| format!("`{}` takes {wanted}, not `{}`", self.name, text.unwrap_or_default());
        Ok(match &self.kind {
            ParameterKind::Flag => {
                text.map(str::parse::<bool>).transpose().ok().context(wrong("true or false"))?.into()
            }
            ParameterKind::Text => text.into(),
            ParameterKind::Integer => {
                text.map(str::parse::<i64>).transpose().ok().context(wrong("a whole number"))?.into()
            }
            ParameterKind::Number => {
                let number = text.map(str::parse::<f64>).transpose().ok();
                number.filter(|number| number.is_none_or(f64::is_finite)).context(wrong("a number"))?.into()
            }
            ParameterKind::Choice(choices) => {
                let is_offered = choices.iter().any(|choice| Some(choice.as_str()) == text);
                ensure!(is_offered, wrong(&format!("one of {}", choices.join(", "))));
                text.into()
            }
        })
    }
}

/// SQL that DataFusion and DuckDB both read as this value of a parameter, with its type.
pub fn literal(value: &ScalarValue) -> String {
    match value {
        ScalarValue::Utf8(Some(text)) => format!("'{}'", text.replace('\'', "''")),
        ScalarValue::Utf8(None) => "cast(null as varchar)".to_owned(),
        ScalarValue::Int64(Some(0..)) => value.to_string(),
        ScalarValue::Int64(_) => format!("cast({value} as bigint)"),
        ScalarValue::Float64(_) => format!("cast({value} as double)"),
        other => other.to_string(),
    }
}
