"""One face for the executors of `concurrent.futures`, Dask and Ray."""

from __future__ import annotations

import concurrent.futures as cf
import functools
import itertools
import os
import queue
import time
from collections.abc import Iterator
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from simprove import _shipping
from simprove._native.model import Runnable
from simprove.errors import ConfigError, ModelError
from simprove.model import Model

Answer = tuple[float, list[Any], Any]


class Parcel:
    """A model for an executor. It is pickled once, and only if it has to leave this process."""

    def __init__(self, model: Model, timeout: float | None) -> None:
        self._model, self._timeout = model, timeout
        self.runnable = model._runnable(timeout=timeout)
        self._job = os.urandom(8)

    @functools.cached_property
    def packed(self) -> str:
        return _shipping.pack(self._model)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Arrival, (self._job, self.packed, self._timeout)


class _Arrival:
    """A parcel in another process. It is opened inside a task, where an error kills no worker."""

    def __init__(self, *contents: Any) -> None:
        self._contents = contents

    @property
    def runnable(self) -> Runnable:
        return _open(*self._contents)


@functools.lru_cache(maxsize=2)
def _open(_job: bytes, packed: str, timeout: float | None) -> Runnable:
    model = _shipping.unpack(packed)
    assert isinstance(model, Model)
    return model._runnable(timeout=timeout)


def run_chunk(parcel: Parcel | _Arrival, request: str) -> Answer:
    """The task that an executor is given."""
    runnable = parcel.runnable
    seconds, outcomes = runnable.run_chunk(request)
    return seconds, outcomes, _shipping.pack_exception(runnable.take_exception())


class Pool:
    """A `concurrent.futures` executor."""

    def __init__(self, executor: Any, parcel: Parcel) -> None:
        self._executor = self._given = executor
        self._parcel = parcel
        self._keys = itertools.count()
        self._sent: dict[int, Any] = {}
        self._done: queue.SimpleQueue[tuple[int, Any]] = queue.SimpleQueue()
        self._slots, self._counted = 0, 0.0

    def slots(self) -> int:
        """How many chunks can run at once. A cluster may grow, so it is asked every second."""
        if not self._slots or time.monotonic() > self._counted + 1:
            self._slots, self._counted = max(1, self._count_slots()), time.monotonic()
        return self._slots

    def submit(self, request: str) -> int:
        """Sends a chunk, and returns the key under which `wait` gives its answer."""
        key = next(self._keys)
        self._sent[key], future = self._send(request)
        future.add_done_callback(lambda future: self._done.put((key, future)))
        return key

    def wait(self, seconds: float) -> Iterator[tuple[int, Answer | None]]:
        """The chunks that have ended, with `None` for those that were lost with a worker."""
        while True:
            try:
                key, future = self._done.get(timeout=seconds)
            except queue.Empty:
                return
            seconds = 0
            if self._sent.pop(key, None) is not None:
                yield key, self._answer(future)

    def close(self) -> None:
        """Cancels what is left. The user's executor stays open."""
        while self._sent:
            self._cancel(self._sent.popitem()[1])
        if self._executor is not self._given:
            self._executor.shutdown(wait=False)
            self._executor = self._given

    def _answer(self, future: Any) -> Answer | None:
        try:
            seconds, outcomes, exception = future.result()
        except self._losses():
            return None
        except ConfigError:
            raise
        except Exception as error:
            raise ModelError(
                f"the executor cannot run the model: {error}\n"
                "  fix: install simprove, and what the model imports, on every worker"
            ) from error
        return seconds, outcomes, _shipping.unpack_exception(exception)

    def _count_slots(self) -> int:
        # The standard has no way to ask; 256 is for executors that front a cluster.
        return int(getattr(self._executor, "_max_workers", None) or 256)

    def _send(self, request: str) -> tuple[Any, Any]:
        """Something to cancel the chunk by, and its future."""
        try:
            future = self._executor.submit(run_chunk, self._parcel, request)
        except BrokenProcessPool:
            # A process pool does not recover from the death of a worker, so its like takes over.
            broken = self._executor
            self._executor = cf.ProcessPoolExecutor(
                self._count_slots(),
                getattr(broken, "_mp_context", None),
                getattr(broken, "_initializer", None),
                getattr(broken, "_initargs", ()),
            )
            future = self._executor.submit(run_chunk, self._parcel, request)
        return future, future

    def _cancel(self, sent: Any) -> None:
        sent.cancel()

    def _losses(self) -> tuple[type[BaseException], ...]:
        return (BrokenProcessPool,)


class DaskExecutorPool(Pool):
    """What `Client.get_executor` returns."""

    def _losses(self) -> tuple[type[BaseException], ...]:
        from distributed import KilledWorker

        return (KilledWorker,)


class DaskPool(DaskExecutorPool):
    """A `distributed.Client`."""

    @functools.cached_property
    def _shared(self) -> Any:
        # A task's result, unlike scattered data, is made again when its worker dies.
        return self._executor.submit(_Arrival, *self._parcel.__reduce__()[1], pure=False)

    def _count_slots(self) -> int:
        return sum(self._executor.nthreads().values())

    def _send(self, request: str) -> tuple[Any, Any]:
        future = self._executor.submit(run_chunk, self._shared, request, pure=False)
        return future, future


class RayPool(Pool):
    """The cluster that `ray.init` has joined."""

    @functools.cached_property
    def _shared(self) -> tuple[Any, Any]:
        ray = self._executor
        return ray.remote(run_chunk), ray.put(self._parcel)

    def _count_slots(self) -> int:
        return int(self._executor.cluster_resources().get("CPU", 1))

    def _send(self, request: str) -> tuple[Any, Any]:
        task, parcel = self._shared
        reference = task.remote(parcel, request)
        return reference, reference.future()

    def _cancel(self, sent: Any) -> None:
        self._executor.cancel(sent)

    def _losses(self) -> tuple[type[BaseException], ...]:
        errors = self._executor.exceptions
        return errors.WorkerCrashedError, errors.NodeDiedError, errors.OutOfMemoryError


def pool(executor: Any, parcel: Parcel) -> Pool:
    """The pool for whatever was given as `executor=`."""
    packages = {kind.__module__.partition(".")[0] for kind in type(executor).__mro__}
    if "distributed" in packages and hasattr(executor, "submit"):
        kind = DaskExecutorPool if isinstance(executor, cf.Executor) else DaskPool
        return kind(executor, parcel)
    if hasattr(executor, "submit"):
        return Pool(executor, parcel)
    if "ray" in packages or getattr(executor, "__name__", executor) == "ray":
        import ray

        if ray.is_initialized():
            return RayPool(ray, parcel)
        raise ConfigError("Ray has not been started\n  fix: call `ray.init()` first")
    raise ConfigError(
        f"{executor!r} is not an executor\n"
        "  fix: give a `concurrent.futures` executor, a Dask `Client` or the module `ray`"
    )
