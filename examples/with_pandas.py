"""Where each kernel's cycles go, and how evenly its waves share them, in pandas.

Usage: python examples/with_pandas.py [SOURCE]
"""

import sys
from pathlib import Path

import wavelake

ds = wavelake.open(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parent / "trace")

stalls = ds.stalls().to_pandas()
stalls["kernel"] = stalls["kernel"].str.partition("(")[0]
print(stalls.pivot_table(index="reason", columns="kernel", values="share", aggfunc="sum", fill_value=0).round(3))

waves = ds.sql("select dispatch_id, end_time - begin_time as cycles from waves where complete").to_pandas()
print(waves.groupby("dispatch_id")["cycles"].agg(["count", "min", "median", "max"]))
