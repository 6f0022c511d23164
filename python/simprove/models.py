"""The built-in models, such as `mmc` and `disruption_recovery`. `dir(models)` lists them."""

from __future__ import annotations

from simprove._native.model import builtin_names
from simprove.errors import ConfigError
from simprove.model import LoadedModel, load_model


def __getattr__(name: str) -> LoadedModel:
    try:
        model = globals()[name] = load_model(f"builtin:{name}")
    except ConfigError as error:
        raise AttributeError(str(error)) from None
    return model


def __dir__() -> list[str]:
    return builtin_names()
