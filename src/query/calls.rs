//! Canned queries as table functions: `from hotspots(kernel => 'gemm')`. DataFusion's own table functions take no
//! named arguments, so each call is swapped for the name of a view before the statement is planned.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use anyhow::{Context, Result, bail, ensure};
use datafusion::common::ScalarValue;
use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast::{
    Expr, FunctionArg, FunctionArgExpr, Ident, Select, SelectFlavor, SelectItem, TableAlias, TableFactor, Value,
    VisitMut, VisitorMut,
};
use itertools::Itertools;

use super::{Request, SqlFile, query_named};

type Values = BTreeMap<String, ScalarValue>;

pub(super) struct Call {
    /// What the statement now reads in its place.
    pub view: String,
    pub request: Request,
}

/// `depth` keeps the views apart from those of the statements that this one is called from.
pub(super) fn take(statement: &mut Statement, values: &Values, depth: usize) -> Result<Vec<Call>> {
    match statement {
        Statement::Explain(explain) => take(&mut explain.statement, values, depth),
        Statement::Statement(statement) => {
            let mut finder = Finder { values, depth, calls: Vec::new() };
            statement.visit(&mut finder).break_value().map_or(Ok(finder.calls), Err)
        }
        _ => Ok(Vec::new()),
    }
}

struct Finder<'a> {
    values: &'a Values,
    depth: usize,
    calls: Vec<Call>,
}

impl VisitorMut for Finder<'_> {
    type Break = anyhow::Error;

    /// `from waves` is short for `select * from waves`, as in DuckDB. DataFusion would give no columns.
    fn pre_visit_select(&mut self, select: &mut Select) -> ControlFlow<Self::Break> {
        if select.flavor == SelectFlavor::FromFirstNoSelect {
            (select.flavor, select.projection) =
                (SelectFlavor::Standard, vec![SelectItem::Wildcard(Default::default())]);
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, table: &mut TableFactor) -> ControlFlow<Self::Break> {
        if let TableFactor::Table { name, alias, args, .. } = table
            && let Some(query) = query_named(&name.to_string().trim_matches('"').to_lowercase())
            && let Some(arguments) = args.take()
        {
            let view = format!("{}#{}#{}", query.name, self.depth, self.calls.len());
            *name = vec![Ident::with_quote('"', &view)].into();
            alias.get_or_insert(TableAlias { explicit: true, name: query.name.into(), columns: Vec::new(), at: None });
            match request(query, &arguments.args, self.values) {
                Ok(request) => self.calls.push(Call { view, request }),
                Err(error) => return ControlFlow::Break(error),
            }
        }
        ControlFlow::Continue(())
    }
}

fn request(query: &'static SqlFile, arguments: &[FunctionArg], values: &Values) -> Result<Request> {
    let mut request = Request::new(query)?;
    for argument in arguments {
        let FunctionArg::Named { name, arg: FunctionArgExpr::Expr(value), .. } = argument else {
            bail!("arguments need names, as in `{}(kernel => 'gemm')`", query.name);
        };
        let (name, texts) = (name.value.to_lowercase(), texts(value, values)?);
        ensure!(texts.len() <= 1 || ["label", "capture"].contains(&name.as_str()), "`{name}` takes one value");
        texts.iter().try_for_each(|text| request.set(&name, text))?;
    }
    Ok(request)
}

/// As they would be typed after an option. Null gives none.
fn texts(value: &Expr, values: &Values) -> Result<Vec<String>> {
    Ok(match value {
        Expr::Array(list) if list.elem.is_empty() => bail!("an empty list would choose nothing"),
        Expr::Array(list) => list.elem.iter().map(|value| texts(value, values)).flatten_ok().try_collect()?,
        Expr::Cast { expr, .. } => texts(expr, values)?,
        Expr::UnaryOp { .. } => vec![value.to_string()],
        Expr::Value(literal) => match &literal.value {
            Value::Null => Vec::new(),
            Value::Placeholder(name) => {
                let bound = values.get(name.trim_start_matches('$')).with_context(|| format!("{name} has no value"))?;
                if bound.is_null() { Vec::new() } else { vec![bound.to_string()] }
            }
            other => vec![other.clone().into_string().unwrap_or_else(|| other.to_string())],
        },
        _ => bail!("a canned query takes literal values, such as 'text' or 7, and not `{value}`"),
    })
}
