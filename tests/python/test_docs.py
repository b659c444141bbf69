"""The manual's examples in Python run. tests/suite/docs.rs runs the others."""

import re
import shutil

import pytest
import wavelake
from conftest import EXAMPLES, TRACE, python

ROOT = EXAMPLES.parent

# A block with one of these needs a bucket or a cluster.
EXEMPT = ["s3://", "cluster="]


def examples(page):
    blocks = re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    return "\n".join(block for block in blocks if not any(word in block for word in EXEMPT))


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if examples(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_of_a_page_run_in_their_order(page, tmp_path):
    shutil.copytree(TRACE, tmp_path / "trace")
    (tmp_path / "later").mkdir()
    for file in (TRACE / "generated").iterdir():
        shutil.copy(file, tmp_path / "later" / file.name.replace("1000", "1001"))
    wavelake.ingest(tmp_path / "later", tmp_path / "ds", labels={"commit": "b07d3e5"})
    python("-c", examples(page), cwd=tmp_path)
