from collections.abc import Mapping
from typing import Any

from simprove._native.job import Job
from simprove._native.profiles import Rows

def benchmark(
    keys: Mapping[str, Any],
    problems: dict[str, Job],
    solvers: dict[str, tuple[str, object]],
    settings: dict[str, Any],
) -> tuple[dict[str, Any], list[Rows]]: ...
