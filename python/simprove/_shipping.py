"""Sending a model to other processes, and its exceptions back."""

from __future__ import annotations

import base64
import pickle
from typing import Any

import cloudpickle

from simprove.errors import ConfigError


def pack(model: object) -> str:
    """The model as text. Lambdas and the functions of a script or notebook travel whole."""
    try:
        return base64.b64encode(cloudpickle.dumps(model)).decode()
    except Exception as error:
        raise ConfigError(
            f"the model cannot be sent to another process: {error}\n"
            "  fix: open files, locks and connections inside the model, "
            "or leave out `workers`, `timeout` and `executor`"
        ) from error


def unpack(packed: str) -> Any:
    """What `pack` was given."""
    return pickle.loads(base64.b64decode(packed))


def pack_exception(error: BaseException | None) -> str | None:
    """An exception as text, unless it cannot be pickled. Its words travel in any case."""
    try:
        return None if error is None else pack(error)
    except ConfigError:
        return None


def unpack_exception(packed: str | None) -> object:
    """The exception, unless its class cannot be rebuilt from its arguments."""
    try:
        return None if packed is None else unpack(packed)
    except Exception:
        return None
