"""The log or logit scale on which a bounded quantity has no edges."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from coursekit.validate import Array


class Link(NamedTuple):
    """A change of variable from ``x``, between the bounds, to ``z``, on the whole line."""

    lower: float
    upper: float

    @property
    def reach(self) -> float:
        """How far ``z`` can go before floating point gives out."""
        return 1e150 if self == LINE else 700.0

    def forward(self, x: ArrayLike, rest: Array | None = None) -> Array:
        x = np.asarray(x, dtype=float)
        if self == LINE:
            return x.clip(-self.reach, self.reach)
        x, z = x.clip(self.lower, self.upper), np.zeros(x.shape)
        with np.errstate(divide="ignore"):
            if math.isfinite(self.lower):
                z = z + np.log(x - self.lower)
            if math.isfinite(self.upper):
                gap = self.upper - x if rest is None or self.upper != 1 else np.maximum(rest, 0)
                z = z - np.log(gap)
        return z.clip(-self.reach, self.reach)

    def back(self, z: Array) -> tuple[Array, Array, Array]:
        """``x``, ``1 - x`` and the log of ``dx/dz``."""
        lower, upper = self
        if math.isfinite(lower) and math.isfinite(upper):
            width, below, above = upper - lower, expit(z), expit(-z)
            x = np.minimum(lower + width * below, upper)
            return x, 1 - upper + width * above, np.log(below * above) + math.log(width)
        if math.isfinite(lower):
            x, log_slope = lower + np.exp(z), z
        elif math.isfinite(upper):
            x, log_slope = upper - np.exp(-z), -z
        else:
            x, log_slope = z, np.zeros(np.shape(z))
        return x, 1 - x, log_slope


LINE, POSITIVE, UNIT = Link(-math.inf, math.inf), Link(0.0, math.inf), Link(0.0, 1.0)
