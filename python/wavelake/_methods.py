"""Makes each canned query a method of Dataset, which help() and completion know like any other."""

from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Any

from ._native import Dataset, Result, describe_queries


def add_canned_queries() -> None:
    for name, (docstring, keywords) in describe_queries().items():
        # A user's query with a name such as `path` is still there for Dataset.query.
        if not hasattr(Dataset, name):
            setattr(Dataset, name, _method(name, docstring, keywords))


def _method(name: str, docstring: str, keywords: list[tuple[str, object]]) -> Callable[..., Result]:
    def call(self: Dataset, /, **arguments: object) -> Result:
        return self._query(name, arguments, depth=2)

    parameters = [Parameter(keyword, Parameter.KEYWORD_ONLY, default=default) for keyword, default in keywords]
    method: Any = call
    method.__name__, method.__qualname__, method.__doc__ = name, f"Dataset.{name}", docstring
    method.__signature__ = Signature([Parameter("self", Parameter.POSITIONAL_ONLY), *parameters])
    return call
