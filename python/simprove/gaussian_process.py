"""Gaussian-process regression and Latin hypercubes.

>>> import numpy as np
>>> X = np.linspace(0, 1, 12)[:, None]
>>> gp = GaussianProcess(seed=0).fit(X, np.sin(6 * X[:, 0]))
>>> round(float(gp.predict(np.array([[0.5]]))[0]), 2)
0.14
"""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, overload

from simprove._native import surrogate as native
from simprove.errors import ConfigError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

    Array: TypeAlias = NDArray[np.float64]


class GaussianProcess:
    """A smooth response learnt from noisy values, with a length scale for each input.

    Inputs are rescaled to [0, 1] and values standardised inside. It takes up to 5,000 points.

    Args:
        noise: Whether to fit a noise variance. Without it the mean passes through the values.
        restarts: The starts of the search for the most likely hyperparameters.
        seed: Decides those starts.
        kernel: "matern52" allows sharper bends than "squared_exponential".
    """

    def __init__(
        self,
        *,
        noise: bool = True,
        restarts: int = 4,
        seed: int = 0,
        kernel: Literal["squared_exponential", "matern52"] = "squared_exponential",
    ) -> None:
        if not 0 <= restarts <= 1000:
            raise ConfigError(f"`restarts` is {restarts}\n  fix: give 1 to 1000")
        self.noise, self.restarts, self.seed, self.kernel = noise, restarts, seed, kernel
        # The native part cannot be pickled, but the way to make it again can.
        self._make: Callable[[], native.Process | native.Output] | None = None
        self._made: native.Process | native.Output | None = None

    def fit(
        self, X: ArrayLike, y: ArrayLike, noise_variances: ArrayLike | None = None
    ) -> GaussianProcess:
        """Learns `y` at the rows of `X`. Fitted noise comes on top of any `noise_variances`."""
        data = (copy.copy(X), copy.copy(y), copy.copy(noise_variances))
        settings = (bool(self.noise), self.restarts, self.seed, self.kernel)
        make = functools.partial(native.Process, *data, settings)
        self._make, self._made = make, make()
        return self

    @overload
    def predict(self, X: ArrayLike, *, return_std: Literal[False] = False) -> Array: ...
    @overload
    def predict(self, X: ArrayLike, *, return_std: Literal[True]) -> tuple[Array, Array]: ...
    @overload
    def predict(self, X: ArrayLike, *, return_std: bool) -> Array | tuple[Array, Array]: ...
    def predict(self, X: ArrayLike, *, return_std: bool = False) -> Array | tuple[Array, Array]:
        """The mean at each row of `X` and, if asked for, that mean's standard deviation."""
        return self._fitted().mean_and_std(X) if return_std else self._fitted().mean(X)

    def predict_interval(self, X: ArrayLike, level: float = 0.95) -> tuple[Array, Array]:
        """The lower and upper ends of an interval for the true mean at each row of `X`."""
        return self._fitted().interval(X, level)

    @property
    def noise_std(self) -> float:
        """The estimated standard deviation of the noise, in the units of the values."""
        return self._fitted().noise_std()

    def loo_residuals(self) -> Array:
        """Each value minus its prediction from all other points, in closed form."""
        return self._fitted().loo_residuals()

    def loo_r2(self) -> float:
        """The share of the values' variance that is predicted out of sample."""
        return self._fitted().loo_r2()

    def _fitted(self) -> native.Process | native.Output:
        if self._make is None:
            raise ConfigError("the Gaussian process has no data\n  fix: call `fit` first")
        if self._made is None:
            self._made = self._make()
        return self._made

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_made": None}


def latin_hypercube(n: int, d: int, seed: int) -> Array:
    """`n` points in the unit cube of `d` dimensions, one in each stratum of every dimension.

    >>> sorted((4 * latin_hypercube(4, 2, seed=0)[:, 0]).astype(int).tolist())
    [0, 1, 2, 3]
    """
    return native.latin_hypercube(n, d, seed)
