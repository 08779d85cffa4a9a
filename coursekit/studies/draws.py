"""A model that was fitted elsewhere, as evidence about one of its parameters.

The diagnostics are ArviZ's: rank-normalised R-hat and effective draws (Vehtari and others 2021,
https://doi.org/10.1214/20-BA1221), and Pareto k (Vehtari and others 2024, Journal of Machine
Learning Research 25(72)).
"""

import math
from functools import cached_property, partial
from typing import Any

import numpy as np
from arviz_stats.base import array_stats
from numpy.typing import ArrayLike

from coursekit import validate
from coursekit.core.discrete import Discrete
from coursekit.core.distribution import Distribution, Likelihood, UpdateResult
from coursekit.core.evidence import ConfidenceDistributions, Evidence
from coursekit.core.families import normal_logpdf
from coursekit.core.numerical import NO_DATA, Factors, Numerical
from coursekit.core.priors import Prior, continuous
from coursekit.core.quadrature import Link, LogDensity, log_sum
from coursekit.core.quantity import Quantity
from coursekit.validate import Array, Unanswerable, show

FEWEST = 200  # effective draws: a probability's Monte Carlo error is then at most 0.035
HIGHEST_R_HAT = 1.01
MOST_UNSEEN = 0.01  # of a posterior, beyond the most extreme draws


def _read_chains(values: Any) -> Array:
    """The draws with a row for each chain, or an error if they may be of several parameters."""
    _refuse_collections(values)
    if hasattr(values, "dims"):  # an xarray
        values = values.squeeze()
        if values.ndim > 1:
            if others := [name for name in values.dims if name not in ("chain", "draw")]:
                raise ValueError(
                    f"values has the dimension {others[-1]!r}, so it holds several parameters. "
                    f"Pick one, as in values.isel({others[-1]}=0)."
                )
            values = values.transpose("chain", "draw")
    chains = np.array(np.atleast_2d(np.squeeze(validate.numbers("values", values))))
    if chains.ndim > 2 or chains.shape[0] > chains.shape[1]:
        raise ValueError(
            f"values has shape {chains.shape}. Give one parameter: a column, or chains by draws. "
            "If the last axis is of parameters, pick one, as in values[..., 0]. If it is of one "
            "parameter's chains or walkers, give values.T."
        )
    if not np.isfinite(chains).all():
        raise ValueError("values includes infinity. Check the sampler's output.")
    if chains.shape[1] < 20 or not np.ptp(chains):
        raise ValueError(
            f"values has {chains.shape[1]} draws a chain, with {np.unique(chains).size} distinct "
            "value(s). Give all the sampler's draws of a parameter that varies."
        )
    chains.flags.writeable = False
    return chains


def _refuse_collections(values: Any) -> None:
    if hasattr(values, "posterior"):
        first = next(iter(values.posterior.data_vars))
        raise TypeError(
            f"values is a whole fit. Pick one parameter, as in values.posterior[{first!r}]."
        )
    # A table's columns, or a Dataset's variables, could be chains or different parameters.
    names = list(getattr(values, "columns", getattr(values, "data_vars", [])))
    if len(names) > 1 or hasattr(values, "data_vars"):
        raise TypeError(
            f"values holds {', '.join(map(repr, names[:6]))}. Pick one parameter, as in "
            f"values[{next(iter(names), 'name')!r}]. If they are its chains, give "
            "values.to_numpy().T."
        )


def _diagnose(chains: Array) -> tuple[float, float]:
    """R-hat and the effective draws, or an error if either falls short."""
    _refuse_interleaved(chains.ravel())
    if len(chains) == 1:  # A column is usually four chains, end to end.
        chains = chains[0, : chains.size // 4 * 4].reshape(4, -1)
    with np.errstate(all="ignore"):
        r_hat, effective = float(array_stats.rhat(chains)), float(array_stats.ess(chains))
    if not (round(r_hat, 2) <= HIGHEST_R_HAT and effective >= FEWEST):
        raise ValueError(
            f"These draws have an R-hat of {r_hat:.2f} and are worth {effective:.0f} independent "
            f"ones. R-hat must be at most {HIGHEST_R_HAT}, and {FEWEST} are needed. Check that the "
            "chains agree, and that the draws are not sorted and include no warm-up, or sample "
            "for longer."
        )
    return r_hat, min(effective, chains.size)


def _refuse_interleaved(draws: Array) -> None:
    """Chains that take turns look independent, until the lag at which each one comes round."""
    correlations = array_stats.autocorr(draws)[1 : draws.size // 2]
    lag = int(correlations.argmax()) + 1
    if lag > 1 and correlations[lag - 1] > abs(correlations[0]) + 0.05 + 6 / draws.size**0.5:
        raise ValueError(
            f"Each draw resembles the one {lag} places before it, so {lag} chains or walkers seem "
            f"to be interleaved. Give them as rows: np.reshape(values, (-1, {lag})).T."
        )


def _pareto_k(weights: Array) -> float:
    """The shape of the largest weights' tail. Above 0.7, their average cannot be trusted."""
    return float(array_stats.pareto_khat(weights[None], r_eff=1, tail="right"))


class Weighted(Distribution):
    """Probabilities and moments come straight from the draws. Only the density is smoothed."""

    def __init__(self, values: Array, weights: Array, support: tuple[float, float]) -> None:
        order = values.argsort()
        self._values, self._weights = values[order], weights[order] / weights.sum()
        self._shares = self._weights.cumsum() - self._weights / 2
        self._link = Link(*support)

    def support(self) -> tuple[float, float]:
        return self._link.lower, self._link.upper

    def _cdf(self, x: Array) -> Array:
        return np.interp(x, self._values, self._shares, left=0, right=1)

    def _ppf(self, q: Array) -> Array:
        return np.interp(q, self._shares, self._values)

    def mean(self) -> float:
        return float(self._weights @ self._values)

    def var(self) -> float:
        return float(self._weights @ (self._values - self.mean()) ** 2)

    @cached_property
    def _kernels(self) -> tuple[Array, float, Array]:
        """A binned Normal kernel density on the link scale: centres, width and log weights."""
        z, weights = self._link.forward(self._values), self._weights
        centre = weights @ z
        sd = np.sqrt(weights @ (z - centre) ** 2)
        quartiles = np.ptp(np.interp([0.25, 0.75], self._shares, z)) / 1.349
        width = min(sd, quartiles or sd) * (weights @ weights) ** 0.2
        # Shrinking the centres makes up for the variance that the kernel adds.
        z = centre + (z - centre) * np.sqrt(1 - (width / sd) ** 2)
        bins = np.unique(np.round(4 * z / width), return_inverse=True)[1]
        totals = np.bincount(bins, weights) + 1e-300
        return np.bincount(bins, z) / np.bincount(bins), width, np.log(totals)

    def _logpdf(self, x: Array, one_minus_x: Array) -> Array:
        centres, width, log_weights = self._kernels
        z = self._link.forward(x, one_minus_x)
        logs = log_sum(normal_logpdf(z[:, None], centres, width) + log_weights)
        return logs - self._link.back(z)[2]


def _exponentiate(prior: Distribution) -> str:
    return f"give Draws both np.exp(draws) and prior={prior.exp()}"


class Draws(Evidence):
    """One parameter's posterior draws from any model, with the prior that the sampler was given.

    That prior is divided out, and another put in its place, by giving each draw the weight
    ``new prior / old prior``. This holds only if the parameter's prior was independent of the
    other parameters' priors. The answers carry Monte Carlo error.

    Args:
        values: The draws in the order that they were made: a column, or chains by draws.
        prior: The prior that the sampler had for this parameter. If it was flat, as is brms's
            default for a slope, give a Normal that is thousands of times wider than the draws.
        quantity: ``"difference"``, ``"slope"``, ``"mean"``, ``"ratio"``, ``"odds ratio"``,
            ``"rate ratio"``, ``"hazard ratio"``, ``"proportion"`` or a positive ``"amount"``. If
            omitted, a prior on the log scale means a ratio, one between 0 and 1 a proportion, and
            any other a difference.

    Raises:
        ValueError: If a draw is impossible under ``prior``, the chains disagree (R-hat over 1.01),
            or the draws are worth under 200 independent ones. Updating raises it, and asks for a
            refit, if the draws do not cover the new posterior: under 200 effective draws, a Pareto
            k over 0.7, or over 1% of it beyond the most extreme draws.

    >>> import numpy as np
    >>> fit = ck.update(ck.Normal(0, 10), ck.Estimate(4.7, se=0.9))  # stands in for a sampler
    >>> draws = ck.Draws(fit.rvs((4, 5000), random_state=1), prior=ck.Normal(0, 10))
    >>> round(ck.update(ck.Normal(0, 3), draws).mean(), 1)
    4.3
    """

    _has_exact_tails = False

    def __init__(self, values: ArrayLike, *, prior: Prior, quantity: str | None = None) -> None:
        self._chains, self._prior = _read_chains(values), continuous(prior, "prior")
        self._quantity = quantity_of(self._prior) if quantity is None else Quantity(quantity)
        if self._quantity.log_axis and self._prior.support()[0] < 0:
            raise ValueError(
                f"prior is {self._prior}, which allows a negative {self._quantity.kind}. "
                f"If the draws are of its logarithm, {_exponentiate(self._prior)}."
            )
        self._quantity.checked_prior(self._prior, "prior")
        self._named = quantity is not None
        self._values, self._link = self._chains.ravel(), Link(*self._prior.support())
        outside = self._values[self._prior.logpdf(self._values) == -np.inf]
        if outside.size:
            raise ValueError(
                f"{outside.size} of the draws, such as {show(outside[0])}, are impossible under "
                f"{self._prior}. Give the prior that the sampler had, on the draws' own scale. "
                "For a ratio, give np.exp(draws) and prior.exp()."
            )
        self.r_hat, self._effective = _diagnose(self._chains)

    @property
    def quantity(self) -> Quantity:
        return self._quantity

    @cached_property
    def _fitted(self) -> Weighted:
        return Weighted(self._values, np.ones(self._values.size), self._prior.support())

    def _breakpoints(self) -> Array:
        return self._fitted._breakpoints()

    def _confidence_distributions(self) -> ConfidenceDistributions:
        return self.normalised(), self.normalised()

    def _loglik(self, x: Array, one_minus_x: Array) -> Array:
        share = 25 / self._effective  # so that a density rests on some dozens of draws
        low, high = self._fitted.ppf([share, 1 - share])
        unseen = x[(x < low) | (x > high)]
        if unseen.size:
            raise Unanswerable(
                f"Too few draws lie near {show(unseen[0])} to show the likelihood there. They show "
                f"it from {show(low)} to {show(high)}."
            )
        return self._fitted._log_density(x, one_minus_x) - self._prior._log_density(x, one_minus_x)

    def _update(self, prior: Distribution, power: float = 1) -> UpdateResult:
        if power == 0:
            return UpdateResult(prior, 0.0)
        if power != 1:
            raise Unanswerable(
                "Discounting the draws would widen them into values that they do not cover. Refit "
                f"the model with its log likelihood multiplied by {show(power)}."
            )
        return self._reweighted(prior, NO_DATA)

    def _reweighted(self, prior: Distribution, data: Factors) -> UpdateResult:
        """The posterior under another prior, and after any further data."""
        if isinstance(prior, Discrete):
            raise self._refit(prior._label(), "it is not continuous")
        if prior._on_log_scale and self._link.lower < 0 and not self._named:
            raise ValueError(
                f"{prior._label()} looks like a prior for a ratio, but the draws were made under "
                f"{self._prior}. If they are of a ratio's logarithm, {_exponentiate(self._prior)}. "
                'If they are of a difference, give it quantity="difference".'
            )
        outside = prior.cdf(self._link.lower) + prior.sf(self._link.upper)
        if outside > 1e-6:
            raise self._refit(
                prior._label(), f"it allows values that {self._prior._label()} did not"
            )
        log_f = partial(_log_product, prior, data)
        marks = np.concatenate([prior._breakpoints(), data._breakpoints()])
        weights, log_marginal = self._weights(log_f, prior.support(), marks, prior._label())
        return UpdateResult(Reweighted(self, prior, data, weights, log_marginal), log_marginal)

    def _weights(
        self, log_f: LogDensity, support: tuple[float, float], marks: Array, name: str
    ) -> tuple[Array, float]:
        """Weights that put ``exp(log_f)`` in place of the prior, and the log of their mean."""
        x = self._values
        with np.errstate(all="ignore"):
            logs = np.nan_to_num(log_f(x, 1 - x) - self._prior._log_density(x, 1 - x), nan=-np.inf)
        weights = np.exp(logs - logs.max())
        left = self.effective(weights) if logs.max() > -1e300 else 0
        if left < FEWEST:
            raise self._refit(name, f"effective draws fall to {left:.0f}, and {FEWEST} are needed")
        # The shape of the tail is of no concern while no one draw carries much weight.
        if weights.max() > 10 * weights.mean() and (k := _pareto_k(weights)) > 0.7:
            raise self._refit(name, f"a few draws carry the answer (Pareto k is {k:.2g}, over 0.7)")
        if self._unseen(log_f, support, marks) > MOST_UNSEEN:
            raise self._refit(name, "the posterior may reach beyond the most extreme draws")
        return weights, float(log_sum(logs)) - math.log(x.size)

    def _unseen(self, log_f: LogDensity, support: tuple[float, float], marks: Array) -> float:
        """The new posterior's share beyond the draws, if the old one had a Normal's tails.

        The weights cannot show this. It is used only to refuse, never to answer.
        """
        z = self._link.forward(self._values)
        centre, sd = z.mean(), z.std()

        def log_height(x: Array, one_minus_x: Array) -> Array:
            at = self._link.forward(x, one_minus_x)
            swap = log_f(x, one_minus_x) - self._prior._log_density(x, one_minus_x)
            logs = normal_logpdf(at, centre, sd) - self._link.back(at)[2] + swap
            # Further out than this, the logarithms themselves overflow.
            return np.where(np.abs(at - centre) < 1e50 * sd, logs, -np.inf)

        ends = max(support[0], self._link.lower), min(support[1], self._link.upper)
        try:
            rough = Numerical(log_height, ends, np.concatenate([marks, self._breakpoints()]))
        except Unanswerable:
            return 1.0
        return rough.cdf(self._values.min()) + rough.sf(self._values.max())

    def _refit(self, name: str, why: str) -> Unanswerable:
        return Unanswerable(f"The draws cannot answer for {name}: {why}. Refit the model with it.")

    def effective(self, weights: Array) -> float:
        """How many independent draws these weights leave."""
        return float(self._effective * weights.mean() ** 2 / (weights**2).mean())

    def normalised(self) -> Distribution:
        def log_flat(x: Array, one_minus_x: Array) -> Array:
            return -np.log(x) if self.quantity.log_axis else np.zeros_like(x)

        weights, _ = self._weights(log_flat, self._prior.support(), np.zeros(0), "a flat prior")
        return Weighted(self._values, weights, self._prior.support())

    def _summary(self) -> str:
        return f"{self._values.size:,} draws"

    def __repr__(self) -> str:
        return f"Draws({self._values.size} values, prior={self._prior})"


def _log_product(prior: Distribution, data: Factors, x: Array, one_minus_x: Array) -> Array:
    return prior._log_density(x, one_minus_x) + data._loglik(x, one_minus_x)


class Reweighted(Weighted):
    """A posterior from ``Draws``. Further data reweight the same draws, under the same limits."""

    def __init__(
        self, draws: Draws, prior: Distribution, data: Factors, weights: Array, log_marginal: float
    ) -> None:
        kept = weights > 0
        super().__init__(draws._values[kept], weights[kept], prior.support())
        self._draws, self._prior, self._data, self._log_marginal = draws, prior, data, log_marginal
        self._effective = draws.effective(weights)

    @property
    def effective_draws(self) -> float:
        return self._effective

    def _error_at(self, threshold: float) -> float:
        """The Monte Carlo standard error of the chance of lying to one side of the threshold.

        It is larger than the effective draws suggest if the heavy weights lie in the smaller tail.
        """
        gaps = (self._values < threshold) - self.cdf(threshold)
        return math.sqrt(np.average(gaps**2, weights=self._weights**2) / self._effective)

    def _update(self, evidence: Likelihood, power: float) -> UpdateResult:
        data = self._data.including(evidence, power)
        try:
            posterior, log_marginal = self._draws._reweighted(self._prior, data)
        except Unanswerable:
            raise Unanswerable(
                f"This prior is known only through draws, and too few of them lie where {evidence} "
                "points. Refit the model with both sets of data. Or fit a family to the prior's "
                "quantiles, with ck.from_quantiles, and update that."
            ) from None
        x = np.array([posterior.median()])
        apart = self._data._loglik(x, 1 - x) + power * evidence._loglik(x, 1 - x)
        # Pooling like data changes the likelihood by a constant, which this puts back.
        constant = float((apart - data._loglik(x, 1 - x))[0])
        return UpdateResult(posterior, log_marginal - self._log_marginal + constant)


def quantity_of(prior: Distribution) -> Quantity:
    """What a prior is about, when there is nothing else to go on."""
    lower, upper = prior.support()
    if prior._on_log_scale:
        return Quantity("ratio")
    return Quantity("proportion" if lower >= 0 and upper <= 1 else "difference")
