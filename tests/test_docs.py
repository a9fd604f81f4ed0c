"""Every example in the README and the manual runs, page by page, as a reader would run it."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# These need a running server, and tests/live runs them.
RUN_ELSEWHERE = {"run-a-live-experiment.md"}


def name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if BLOCK.search(page.read_text()) and page.name not in RUN_ELSEWHERE],
    ids=name,
)
def test_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    parts = [
        code
        if language == "python"
        else f"__import__('subprocess').run(['bash', '-euc', {code!r}], check=True)\n"
        for language, code in BLOCK.findall(page.read_text())
    ]
    (tmp_path / "page.py").write_text("".join(parts))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [sys.executable, "page.py"],
        cwd=tmp_path,
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_matches_the_docstrings():
    built = runpy.run_path(str(ROOT / "docs" / "scripts" / "reference.py"))
    assert built["PAGE"].read_text("utf-8") == built["page"](), "run docs/scripts/reference.py"
