# Written from the headers in sql/ by `UPDATE_DOCS=1 cargo test --test suite manual`.
# ruff: noqa: E501
# fmt: off

from collections.abc import Iterable, Mapping
from typing import Literal, type_check_only

from ._native import Result

@type_check_only
class CannedQueries:
    def advise(
        self,
        *,
        kernel: str | None = None,
        labels: Mapping[str, str | float] | None = None,
        captures: Iterable[int] | None = None,
        limit: int | None = None,
    ) -> Result:
        """What to try first: a few findings for each kernel, with their evidence and the most that each could gain."""

    def barriers(
        self,
        *,
        kernel: str | None = None,
        labels: Mapping[str, str | float] | None = None,
        captures: Iterable[int] | None = None,
        limit: int | None = None,
    ) -> Result:
        """The time that waves spend at barriers, by the stretch of code that the last to arrive was in."""

    def cache(
        self,
        *,
        kernel: str | None = None,
        labels: Mapping[str, str | float] | None = None,
        captures: Iterable[int] | None = None,
        limit: int | None = None,
    ) -> Result:
        """Each kernel's cache hit rates and LDS bank conflicts, from hardware counters."""

    def divergence(
        self,
        *,
        kernel: str | None = None,
        labels: Mapping[str, str | float] | None = None,
        captures: Iterable[int] | None = None,
        limit: int | None = None,
    ) -> Result:
        """The source lines that leave the most lanes of a wave idle."""

    def hotspots(
        self,
        *,
        by: Literal["cycles", "blamed", "exposed", "latency", "stall", "idle", "hits", "mean", "samples"] = "cycles",
        group: Literal["instruction", "opcode", "class"] = "instruction",
        kernel: str | None = None,
        labels: Mapping[str, str | float] | None = None,
        captures: Iterable[int] | None = None,
        limit: int | None = None,
    ) -> Result:
        """The instructions that cost the most cycles, or drew the most PC samples."""

    def kernels(
        self,
        *,
        kernel: str | None = None,
        labels: Mapping[str, str | float] | None = None,
        captures: Iterable[int] | None = None,
        limit: int | None = None,
    ) -> Result:
        """How often each kernel ran, for how long, and with what resources."""

    def lines(
        self,
        *,
        rollup: bool = False,
        by: Literal["self", "inclusive", "blamed", "exposed", "samples"] = "self",
        kernel: str | None = None,
        labels: Mapping[str, str | float] | None = None,
        captures: Iterable[int] | None = None,
        limit: int | None = None,
    ) -> Result:
        """The source lines that cost the most cycles, or drew the most PC samples."""

    def loops(
        self,
        *,
        kernel: str | None = None,
        labels: Mapping[str, str | float] | None = None,
        captures: Iterable[int] | None = None,
        limit: int | None = None,
    ) -> Result:
        """Each loop that waves entered: its trips, the time of an iteration, and what it executes."""

    def matrix(
        self,
        *,
        kernel: str | None = None,
        labels: Mapping[str, str | float] | None = None,
        captures: Iterable[int] | None = None,
        limit: int | None = None,
    ) -> Result:
        """How busy MFMA and WMMA instructions keep the matrix unit, in each loop and on each SIMD."""

    def occupancy(
        self,
        *,
        kernel: str | None = None,
        labels: Mapping[str, str | float] | None = None,
        captures: Iterable[int] | None = None,
        limit: int | None = None,
    ) -> Result:
        """How many waves a SIMD can hold of each kernel, what limits that, and how many it held."""

    def pipes(
        self,
        *,
        kernel: str | None = None,
        labels: Mapping[str, str | float] | None = None,
        captures: Iterable[int] | None = None,
        limit: int | None = None,
    ) -> Result:
        """How busy each pipe of a SIMD was while a kernel ran."""

    def queues(
        self,
        *,
        by: Literal["total", "mean", "max"] = "total",
        kernel: str | None = None,
        labels: Mapping[str, str | float] | None = None,
        captures: Iterable[int] | None = None,
        limit: int | None = None,
    ) -> Result:
        """The instructions that waited longest for their unit after they had issued."""

    def regions(
        self,
        *,
        kernel: str | None = None,
        labels: Mapping[str, str | float] | None = None,
        captures: Iterable[int] | None = None,
        limit: int | None = None,
    ) -> Result:
        """The cycles between the markers that a kernel sent with `s_ttracedata`."""

    def regressions(
        self,
        *,
        by: str | None = None,
        runs: int = 10,
        above: float = 2.0,
        kernel: str | None = None,
        labels: Mapping[str, str | float] | None = None,
        captures: Iterable[int] | None = None,
        limit: int | None = None,
    ) -> Result:
        """The kernels that are slower in the newest run than in those before it, worst first, with the lines that grew most."""

    def stalls(
        self,
        *,
        kernel: str | None = None,
        labels: Mapping[str, str | float] | None = None,
        captures: Iterable[int] | None = None,
        limit: int | None = None,
    ) -> Result:
        """Where each kernel's cycles or PC samples go, by reason."""

    def summary(
        self,
        *,
        kernel: str | None = None,
        labels: Mapping[str, str | float] | None = None,
        captures: Iterable[int] | None = None,
        limit: int | None = None,
    ) -> Result:
        """What was recorded, and how well: a row for each kernel of each capture."""

    def trend(
        self,
        *,
        by: str | None = None,
        last: int = 30,
        kernel: str | None = None,
        labels: Mapping[str, str | float] | None = None,
        captures: Iterable[int] | None = None,
        limit: int | None = None,
    ) -> Result:
        """Each kernel's measures from run to run, oldest first, with a sparkline."""

    def waits(
        self,
        *,
        kernel: str | None = None,
        labels: Mapping[str, str | float] | None = None,
        captures: Iterable[int] | None = None,
        limit: int | None = None,
    ) -> Result:
        """Each wait, with the memory instructions that it waited for."""
