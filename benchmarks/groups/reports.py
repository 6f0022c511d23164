"""What a report costs in time and in bytes."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import ROOT, Row, best_seconds, command_line, duration, run

LARGE = {
    "model": "builtin:SAN-1",
    "decisions": {f"x{arc}": {"low": 0.1, "high": 12.0} for arc in range(1, 14)},
    "minimize": "objective",
    "method": "random",
    "budget": 100_000,
    "replications": 1,
}


def drawing_seconds(folder: Path) -> float:
    """A bound on what the report adds to a job, which need not start or read its result again."""
    return best_seconds(lambda: run([command_line(), "report", folder]))


def rows() -> Iterator[Row]:
    """The example of the README, and a search of 100,000 designs in 13 decisions."""
    simprove = command_line()
    with tempfile.TemporaryDirectory() as name:
        folder, study = Path(name), ROOT / "examples/call_centre/study.yaml"
        jobs = (run([simprove, "optimize", study, "--out", folder / str(i)]) for i in range(5))
        job, drawing = min(job.seconds for job in jobs), drawing_seconds(folder / "0")
        share = f"{drawing / (job - drawing):.1%}"
        rest = f"the rest of the job: {duration(job - drawing)}"
        yield Row("Report of the call centre", duration(drawing), rest, share, "< 10%")

        (folder / "large.json").write_text(json.dumps(LARGE))
        run([simprove, "optimize", folder / "large.json", "--out", folder / "large"])
        page, result = (
            f"{(folder / 'large' / file).stat().st_size / 1e6:.2f} MB"
            for file in ("report.html", "result.json")
        )
        yield Row("Report of 100,000 runs", page, f"its result.json: {result}", page, "< 2 MB")
        seconds = duration(drawing_seconds(folder / "large"))
        yield Row("Reading that result and drawing it again", seconds, "", "", "")
