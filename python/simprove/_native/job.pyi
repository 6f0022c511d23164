from collections.abc import Callable, Mapping
from typing import Any, final

from simprove._native.model import Runnable

@final
class Job:
    def __new__(
        cls,
        runnable: Runnable,
        keys: Mapping[str, Any],
        transform: tuple[str, bool, Callable[[Mapping[str, float]], float]] | None,
        options: dict[str, Any],
    ) -> Job: ...
