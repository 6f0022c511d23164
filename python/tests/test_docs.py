"""Every snippet of the manual runs, and every link leads somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import EXAMPLES

ROOT = EXAMPLES.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
# These build, install or test simprove itself.
SETUP = re.compile(r"^(cargo|pip|git|scripts/test|python benchmarks/)", re.MULTILINE)


def snippets(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [p for p in PAGES if snippets(p)], ids=lambda page: page.name)
def test_snippets_run_in_order(page, tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    program = tmp_path / ".bin" / "simprove"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m simprove "$@"\n')
    program.chmod(0o755)
    path = os.pathsep.join(
        [str(program.parent), str(Path(sys.executable).parent), os.environ["PATH"]]
    )
    steps = ["import subprocess"]
    for language, code in snippets(page):
        if language == "sh":
            code = code.replace("cargo run --release --", "simprove")
            commands = "\n".join(line for line in code.splitlines() if not SETUP.match(line))
            code = f"subprocess.run(['bash', '-e', '-c', {commands!r}], check=True)"
        steps.append(code)
    (tmp_path / "page.py").write_text("\n".join(steps))
    environment = {**os.environ, "PATH": path, "MPLBACKEND": "agg"}
    done = subprocess.run(
        [sys.executable, "page.py"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
