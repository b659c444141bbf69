"""Plots how long each pass through a kernel's loops took, with Polars and Matplotlib.

Usage: python examples/with_polars.py [PICTURE]
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import polars as pl
import wavelake

PASSES = """
select loop_id, file, first_line, iteration, cycles
from loop_iterations
join loops using (capture_id, loop_id)
where full_circle
"""

ds = wavelake.open(Path(__file__).parent / "trace")
passes = ds.sql(PASSES).to_polars().with_columns(loop=pl.format("{}:{}", "file", "first_line"))
cycles = pl.col("cycles")
spread = passes.group_by("loop_id", "loop", "iteration").agg(
    low=cycles.quantile(0.1), median=cycles.median(), high=cycles.quantile(0.9)
)

figure, axes = plt.subplots(figsize=(10, 4.5), layout="constrained")
for (_, loop), rows in spread.sort("loop_id", "iteration").group_by("loop_id", "loop", maintain_order=True):
    axes.plot(rows["iteration"], rows["median"], marker="o", label=loop)
    axes.fill_between(rows["iteration"], rows["low"], rows["high"], alpha=0.2)
axes.set(title="Median pass and 10th to 90th percentile (generated trace)", xlabel="iteration", ylabel="cycles")
axes.set_ylim(bottom=0)
axes.locator_params(axis="x", integer=True)
figure.legend(title="loop", loc="outside right upper")

picture = sys.argv[1] if len(sys.argv) > 1 else "loops.png"
figure.savefig(picture)
print(f"Plotted {passes.height:,} passes in {picture}")
