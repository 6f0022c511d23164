"""A hash of a model's code, so that a study is not resumed with another model."""

from __future__ import annotations

import functools
import hashlib
import inspect
from collections.abc import Iterator
from types import CodeType


def fingerprint(model: object) -> str:
    """Covers the model and the functions and classes of its own module that it refers to.

    Data is left out: counters and caches change without changing the model. A resumed study
    notices other changes by repeating one run.
    """
    parts = _parts(model, getattr(model, "__module__", None), {})
    return hashlib.blake2b("\n".join(parts).encode(), digest_size=8).hexdigest()


def _parts(thing: object, module: str | None, seen: dict[int, object]) -> Iterator[str]:
    if id(thing) in seen:
        return
    seen[id(thing)] = thing
    reached: list[object] = []
    if isinstance(thing, functools.partial):
        yield from _parts(thing.func, thing.func.__module__, seen)
    elif inspect.ismethod(thing):
        reached = [thing.__func__, thing.__self__]
    elif getattr(thing, "__module__", None) != module:
        return
    elif inspect.isfunction(thing):
        variables = thing.__globals__ | _closure(thing)
        for code in _nested(thing.__code__):
            constants = [_spelling(constant) for constant in code.co_consts]
            yield f"{code.co_code.hex()} {code.co_names} {constants}"
            reached += [variables.get(name) for name in code.co_names + code.co_freevars]
    elif inspect.isclass(thing):
        reached = [*vars(thing).values(), *thing.__bases__]
    else:
        reached = [type(thing), getattr(thing, "__wrapped__", None)]
    for other in reached:
        if callable(other):
            yield from _parts(other, module, seen)


def _closure(function: object) -> dict[str, object]:
    try:
        return dict(inspect.getclosurevars(function).nonlocals)  # type: ignore[arg-type]
    except ValueError:  # a variable that has no value yet
        return {}


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _spelling(constant: object) -> str:
    """The same in every process, which the `repr` of code and of sets is not."""
    if isinstance(constant, frozenset):
        return repr(sorted(map(repr, constant)))
    return "code" if isinstance(constant, CodeType) else repr(constant)
