from collections.abc import Mapping
from typing import Any, final

@final
class Costs:
    def __new__(cls, data: object) -> Costs: ...
    def to_dict(self) -> dict[str, Any]: ...
    def calculate(
        self, metrics: Mapping[str, Any]
    ) -> tuple[dict[str, float], float, float, float]: ...
