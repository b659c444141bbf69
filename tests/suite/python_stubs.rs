//! The type stubs of the canned queries, which are written from their headers like the manual.

use std::fs;
use std::path::Path;

use itertools::Itertools;
use wavelake::query::{Parameter, ParameterKind, SqlFile, queries};

const OPENING: &str = "\
# Written from the headers in sql/ by `UPDATE_DOCS=1 cargo test --test suite manual`.
# ruff: noqa: E501
# fmt: off

from collections.abc import Iterable, Mapping
from typing import Literal, type_check_only

from ._native import Result

@type_check_only
class CannedQueries:
";

const COMMON: [&str; 4] = [
    "kernel: str | None = None",
    "labels: Mapping[str, str | float] | None = None",
    "captures: Iterable[int] | None = None",
    "limit: int | None = None",
];

fn method(query: &SqlFile) -> String {
    let keywords = query.header.parameters.iter().map(keyword).chain(COMMON.map(str::to_owned));
    let keywords = keywords.map(|keyword| format!("        {keyword},\n")).join("");
    let (name, summary) = (query.name, query.header.summary());
    format!("    def {name}(\n        self,\n        *,\n{keywords}    ) -> Result:\n        \"\"\"{summary}\"\"\"\n")
}

fn keyword(parameter: &Parameter) -> String {
    let (class, default) = match (&parameter.kind, parameter.default.as_deref()) {
        (ParameterKind::Flag, _) => ("bool".to_owned(), Some("False".to_owned())),
        (ParameterKind::Choice(choices), default) => {
            (format!("Literal{choices:?}"), default.map(|it| format!("{it:?}")))
        }
        (ParameterKind::Text, default) => ("str".to_owned(), default.map(|it| format!("{it:?}"))),
        (ParameterKind::Integer, default) => ("int".to_owned(), default.map(str::to_owned)),
        (ParameterKind::Number, default) => {
            ("float".to_owned(), default.map(|it| format!("{:?}", it.parse::<f64>().unwrap())))
        }
    };
    let rest = default.map_or("| None = None".to_owned(), |default| format!("= {default}"));
    format!("{}: {class} {rest}", parameter.keyword())
}

#[test]
fn the_stubs_follow_the_headers_like_the_manual() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("python/wavelake/_queries.pyi");
    let stubs = OPENING.to_owned() + &queries().iter().map(method).join("\n");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &stubs).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == stubs, "run `UPDATE_DOCS=1 cargo test --test suite manual`");
}
