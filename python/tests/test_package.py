"""The package as a whole: its examples, its docstrings and what importing it costs."""

import doctest
import importlib
import json
import pkgutil
import subprocess
import sys

import pytest
from conftest import EXAMPLES, command_line

import simprove as sp


def test_importing_it_imports_nothing_large():
    script = "import sys, simprove; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "pandas", "matplotlib", "cloudpickle", "multiprocessing"} & {*imported}


def test_the_examples_in_docstrings_give_their_output():
    names = [module.name for module in pkgutil.walk_packages(sp.__path__, "simprove.")]
    results = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert sum(result.failed for result in results) == 0 < sum(r.attempted for r in results)


def test_the_clinic_example_gives_one_answer_from_a_study_and_from_python(tmp_path):
    done = command_line("optimize", EXAMPLES / "clinic/study.yaml", "--json", "--out", tmp_path)
    result = json.loads(done.stdout)
    assert result["verdict"] == "feasible"
    script = [sys.executable, EXAMPLES / "clinic/staff_the_clinic.py"]
    assert (
        subprocess.check_output(script, text=True).strip()
        == str(sp.OptimizationResult(result)).strip()
    )


@pytest.mark.parametrize("study", ["command.yaml", "worker.yaml"])
def test_the_bakery_examples_find_the_newsvendor_optimum(tmp_path, study):
    done = command_line(
        "optimize", EXAMPLES / "outside_program" / study, "--json", "--out", tmp_path
    )
    assert json.loads(done.stdout)["best_parameters"]["loaves"] == pytest.approx(250, abs=10)


def test_the_notebook_runs(tmp_path):
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.read(EXAMPLES / "notebook/spare_parts.ipynb", as_version=4)
    NotebookClient(notebook, timeout=120).execute(cwd=tmp_path)
    shown = [
        output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])
    ]
    assert sum("<table" in data.get("text/html", "") for data in shown) >= 2
