"""Serves `function(params, seed)` as a worker, using only the standard library."""

from __future__ import annotations

import contextlib
import faulthandler
import importlib.util
import json
import os
import sys
from collections.abc import Mapping
from typing import Any


def flatten(result: Any, prefix: str, metrics: dict[str, float]) -> dict[str, float]:
    """Nested mappings give dotted names. What is not a number is left out."""
    for name, value in result.items():
        if isinstance(value, Mapping):
            flatten(value, f"{prefix}{name}.", metrics)
        elif value is None:
            metrics[f"{prefix}{name}"] = float("nan")
        elif hasattr(value, "__float__") and getattr(value, "ndim", 0) == 0:
            # NumPy's words and dates claim to be numbers too.
            with contextlib.suppress(TypeError, ValueError):
                metrics[f"{prefix}{name}"] = float(value)
    return metrics


def metrics_of(result: Any) -> dict[str, float]:
    if hasattr(result, "_asdict"):
        result = result._asdict()
    if hasattr(result, "items") and (metrics := flatten(result, "", {})):
        return metrics
    if hasattr(result, "__float__"):
        return {"value": float(result)}
    raise TypeError(f"the model returned {result!r:.80}, not a number or a dict of numbers")


def describe(error: BaseException) -> dict[str, str]:
    import traceback

    # The frames of this script mean nothing to the user.
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    lines = traceback.format_exception(type(error), error, frames) if frames else []
    return {"error": f"{type(error).__name__}: {error}"[:1000], "traceback": "".join(lines)[-8000:]}


def unusable(cause: str, fix: str, line: int | None) -> dict[str, Any]:
    return {"unusable": {"cause": cause, "fix": fix, "line": line}}


def unpickle(pickled: str, module_path: list[str]) -> tuple[Any, dict[str, Any]]:
    import base64
    import pickle

    sys.path[:] = module_path
    return pickle.loads(base64.b64decode(pickled)), {"ready": {"sources": []}}


def pickled_exception(error: BaseException) -> dict[str, str]:
    import base64
    import pickle

    try:
        # Only cloudpickle can send back a class that came from a script or a notebook.
        pickled = sys.modules.get("cloudpickle", pickle).dumps(error)
    except Exception:
        return {}
    return {"exception": base64.b64encode(pickled).decode()} if len(pickled) < 1 << 20 else {}


def load(file: str, function: str) -> tuple[Any, dict[str, Any]]:
    """The function, and the greeting that says whether it can be used."""
    path = os.path.abspath(file)
    folder, stem = os.path.dirname(path), os.path.splitext(os.path.basename(path))[0]
    sys.path[0], sys.argv = folder, [path]
    spec: Any = importlib.util.spec_from_file_location(stem, path)
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(stem, module)
    try:
        with open(path, "rb") as source:
            # Cached bytecode would miss an edit that keeps the size within the same second.
            exec(compile(source.read(), path, "exec", dont_inherit=True), vars(module))
    except SyntaxError as error:
        if error.filename != path:
            raise
        return None, unusable(f"SyntaxError: {error.msg}", "correct the file", error.lineno)
    except ModuleNotFoundError as error:
        fix = "install it there, or activate the environment that has it"
        return None, unusable(f"{error} in {sys.executable}", fix, None)
    model = getattr(module, function, None)
    if not callable(model):
        names = [key for key, value in vars(module).items() if callable(value) and key[0] != "_"]
        return None, {"no_such_function": {"functions": names}}
    files = [getattr(other, "__file__", None) for other in list(sys.modules.values())]
    sources = {
        file
        for file in files
        if isinstance(file, str) and file.startswith(folder + os.sep) and file.endswith(".py")
        if file != path and os.path.isfile(file)
        if "-packages" not in file and not file.startswith(os.path.dirname(os.__file__))
    }
    # A `simprove.Model` declares its parameters.
    declared = getattr(model, "_declared", None)
    return model, {"ready": {"sources": sorted(sources), "parameters": declared}}


def serve() -> None:
    # The protocol moves to private descriptors, out of reach of print(), input() and C code.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable()

    def say(message: dict[str, Any]) -> None:
        answers.write(json.dumps(message).encode() + b"\n")
        answers.flush()

    introduction = json.loads(requests.readline())
    model, greeting = (unpickle if "pickled" in introduction else load)(**introduction)
    say(greeting)
    for line in requests if greeting.get("ready") else []:
        request = json.loads(line.decode())
        try:
            say(metrics_of(model(request["parameters"], request["seed"])))
        except (Exception, SystemExit) as error:
            say(describe(error) | pickled_exception(error))


if __name__ == "__main__":
    serve()
