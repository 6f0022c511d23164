import io
import sys

import pytest
from matplotlib.figure import Figure

import simprove as sp


def shop(params, seed):
    noise = seed % 97 / 97
    return {"cost": (params["x"] - 3) ** 2 + params["y"] + noise, "wait": 9 / params["x"] + noise}


RANGES = {"x": (1, 8), "y": (0.0, 1.0)}
SCENARIOS = {r"$\bad$": {"x": 2, "y": 0}, "<script>": {"x": 3, "y": 0}}
JOBS = {
    "optimize": lambda **out: sp.optimize(
        shop, "cost", RANGES, constraints=["wait <= 3"], method="random", runs=400, **out
    ),
    "select": lambda **out: sp.select_best(shop, SCENARIOS, "cost", indifference=0.1, **out),
    "pareto": lambda **out: sp.pareto_search(
        shop, {"cost": "min", "wait": "min"}, grid={"x": [2, 3, 4, 5], "y": [0, 1]}, **out
    ),
    "surrogate": lambda **out: sp.fit_surrogate(shop, RANGES, ["cost"], **out),
    "bench": lambda **out: sp.benchmark(["braess"], ["msa", "bfw"], **out),
}


@pytest.mark.parametrize("job", JOBS)
def test_a_result_writes_the_page_that_its_folder_has_and_plots_every_figure(job, tmp_path):
    result = JOBS[job](out=tmp_path / "out")
    page = result.report(tmp_path / "page.html")
    assert page.read_text() == (tmp_path / "out/report.html").read_text()
    files = {file.stem for file in (tmp_path / "out/figures").iterdir()}
    assert files == {"summary", *result.figures}
    shown = result._repr_html_()
    assert "<svg" in shown and "<script" not in shown
    for name in [None] if job == "pareto" else result.figures:
        ax = Figure().subplots()
        assert result.plot(name, ax=ax) is ax and ax.has_data() and ax.get_xlabel()
    ax.figure.savefig(io.BytesIO(), format="svg")


def test_the_main_plot_has_a_dot_for_each_design_and_the_path_decides_what_is_written(tmp_path):
    result = JOBS["optimize"]()
    ax = result.plot(ax=Figure().subplots())
    heights = {y for dots in ax.collections for _, y in dots.get_offsets()}
    assert heights == {min(design.value, ax.get_ylim()[1]) for design in result.history}
    assert result.report(tmp_path / "folder") == tmp_path / "folder/report.html"
    assert result.report(tmp_path / "slide.svg").read_text().startswith("<svg")
    with pytest.raises(sp.ConfigError, match="progress"):
        result.plot("progres")


def test_a_plot_without_matplotlib_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match=r"simprove\[plot\]"):
        JOBS["select"]().plot()
