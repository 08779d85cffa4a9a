"""The linear model's algebra, and its REML fit. Given the SDs, every coefficient is Normal.

The SDs come in the order sigma, then each level of groups from the outermost inwards.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy

from coursekit import progress
from coursekit.core.averages import average
from coursekit.core.distribution import Distribution
from coursekit.core.families import Gamma, StudentT
from coursekit.core.likelihoods import Estimate
from coursekit.studies.regression.columns import Indices
from coursekit.studies.regression.likelihood import Conventional, Tails, blocks, normal_tails
from coursekit.validate import Array


class CoefficientPosterior(NamedTuple):
    """The coefficients' posterior at each setting of the SDs. The effect's prior is flat."""

    log_likelihood: Array
    means: Array
    covariances: Array  # with only those coefficients that were asked for


class SufficientStatistics:
    """All that the likelihood needs from the rows, so that nothing later depends on their number.

    The intercept is coefficient 0 and the effect is coefficient 1. Sums are of least-squares
    residuals, not outcomes, which keeps their digits when outcomes are far from zero. A *cluster*
    is a group of the innermost level, and the clusters of one outer group are numbered together.
    """

    def __init__(self, design: Array, outcomes: Array, groups: list[Indices]) -> None:
        self.rows, self.levels, self.gram = len(outcomes), len(groups), design.T @ design
        self.least_squares = np.linalg.solve(self.gram, design.T @ outcomes)
        table = np.column_stack([design, outcomes - design @ self.least_squares])
        self.spread = float(np.sqrt(table[:, -1] @ table[:, -1] / (self.rows - design.shape[1])))
        self.sizes, self.cluster_means = np.zeros(0), np.zeros((0, table.shape[1]))
        # If they are nested: each cluster's outer group, and each outer group's first cluster.
        self.outer = self.starts = np.zeros(0, dtype=np.intp)
        if groups:
            self.sizes = np.bincount(groups[-1]).astype(float)
            totals = np.column_stack([np.bincount(groups[-1], column) for column in table.T])
            self.cluster_means = totals / self.sizes[:, None]
            table -= self.cluster_means[groups[-1]]
        if self.levels == 2:
            self.outer = groups[0][np.unique(groups[1], return_index=True)[1]]
            self.starts = np.unique(self.outer, return_index=True)[1]
        self.within = table.T @ table
        self.within_sd, self.within_df = self._within_fit()
        self._sizes, self._counts = np.unique(self.sizes, return_counts=True)
        # Clusters of one size get one weight, so their cross-products can be added up once.
        alike = [self.cluster_means[self.sizes == size] for size in self._sizes]
        between = [size * means.T @ means for size, means in zip(self._sizes, alike, strict=True)]
        self.between = np.reshape(between, (len(alike), self.within.size))

    def _within_fit(self) -> tuple[float, int]:
        """The residual SD and its degrees of freedom, with a free intercept for each cluster."""
        if not self.levels:
            return self.spread, self.rows - len(self.gram)
        scale = np.sqrt(np.diag(self.gram))
        sizes, turn = np.linalg.eigh(self.within[:-1, :-1] / np.outer(scale, scale))
        varies = sizes > 1e-12
        explained = ((self.within[-1, :-1] / scale @ turn)[varies] ** 2 / sizes[varies]).sum()
        df = self.rows - len(self.sizes) - int(varies.sum())
        return float(np.sqrt(max(self.within[-1, -1] - explained, 0) / df)) if df else 0.0, df

    def _products(self, sds: Array) -> tuple[Array, Array]:
        """``T' V^-1 T`` and ``log |V|``, where ``T`` is the table and ``V`` the rows' covariance.

        Departures from a cluster's mean have variance ``sigma^2``. The mean of ``n`` rows is
        independent of them, with variance ``sigma^2 / n + tau^2``.
        """
        # With no spare rows in any cluster, sigma can be near zero. The likelihood is level there,
        # and the floor keeps it within floating point's reach.
        variance = np.maximum(sds[:, 0], 0 if self.within_df else 1e-4 * self.spread) ** 2
        products = self.within / variance[:, None, None]
        log_size = (self.rows - len(self.sizes)) * np.log(variance)
        if self.levels:
            spreads = variance[:, None] + self._sizes * sds[:, -1:] ** 2
            log_size += np.log(spreads) @ self._counts
        if self.levels == 1:
            products += (1 / spreads @ self.between).reshape(products.shape)
        if self.levels == 2:
            pairs, pair = np.unique(variance + 1j * sds[:, 2] ** 2, return_inverse=True)
            outer_sds, outer_sd = np.unique(sds[:, 1], return_inverse=True)
            variances = pairs.real[:, None] / self.sizes + pairs.imag[:, None]
            more, log_more = self._nested(1 / variances, outer_sds)
            products += more[pair, outer_sd]
            log_size += log_more[pair, outer_sd]
        return products, log_size

    def _nested(self, weights: Array, outer_sds: Array) -> tuple[Array, Array]:
        """The same split one level up, for each row of the clusters' weights and each outer SD.

        Within an outer group, clusters depart from their weighted mean. That mean is independent
        of the departures, and its variance is one over the total weight, plus the outer SD squared.
        """
        # Taking out the unweighted means first keeps the digits of the subtraction below.
        centres = (
            np.add.reduceat(self.cluster_means, self.starts) / np.bincount(self.outer)[:, None]
        )
        centred = self.cluster_means - centres[self.outer]
        weighted = centred.T * weights[:, None, :]
        weight = np.add.reduceat(weights, self.starts, axis=1)[:, None, :]
        totals = np.add.reduceat(weighted, self.starts, axis=2)
        within = weighted @ centred - (totals / weight) @ totals.mT
        means = (centres.T + totals / weight)[:, None]
        inflation = 1 + weight * outer_sds[:, None] ** 2
        between = (means * (weight / inflation)[:, :, None, :]) @ means.mT
        return within[:, None] + between, np.log(inflation).sum(axis=2)

    def solve(
        self, centres: Array, precisions: Array, sds: Array, wanted: slice | list[int] = slice(None)
    ) -> CoefficientPosterior:
        """The log likelihood of each row of SDs, and the coefficients' means and covariances.

        The coefficients' precision is ``P = X' V^-1 X`` plus the priors'. Integrating them out
        leaves ``-(S + log |V| + log |P|) / 2``, where ``S`` is the least value of the weighted
        squared residuals plus the priors' squared z-scores.
        """
        products, log_size = self._products(sds)
        precision, diagonal = products[:, :-1, :-1] + precisions, np.arange(len(centres))
        # The jitter keeps it invertible at absurd SDs, where the likelihood is nil anyway.
        precision[:, diagonal, diagonal] *= 1 + 1e-14
        pull, units = centres - self.least_squares, np.eye(len(centres))[:, wanted]
        sides = [products[:, :-1, -1] + precisions @ pull, np.tile(units, (len(sds), 1, 1))]
        solved = np.linalg.solve(precision, np.dstack(sides))
        shift = solved[..., 0]
        residual = np.column_stack([-shift, np.ones(len(sds))])
        squares = (np.einsum("nij,nj->ni", products, residual) * residual).sum(axis=1)
        squares += ((shift - pull) @ precisions * (shift - pull)).sum(axis=1)
        sign, log_precision = np.linalg.slogdet(precision)
        log_likelihood = np.where(sign > 0, -(squares + log_size + log_precision) / 2, -np.inf)
        return CoefficientPosterior(log_likelihood, shift + self.least_squares, solved[..., 1:])

    def conditional(
        self, centres: Array, precisions: Array, sds: Array, index: int
    ) -> CoefficientPosterior:
        """Solve for one coefficient, a few rows of SDs at a time, which bounds the memory."""
        groups = len(self.starts) + len(self.outer) // 10
        step, parts = 1_000_000 // (len(self.within) * (len(self.within) + groups)) + 1, []
        # Rows that differ only in the outer SD share most of the work, so they are kept together.
        order = np.lexsort([sds[:, -1], sds[:, 0]])
        step += -step % len(np.unique(sds[:, 1])) if self.levels == 2 else 0
        for at in range(0, len(sds), step):
            progress.step()
            parts.append(self.solve(centres, precisions, sds[order[at : at + step]], [index]))
        columns = zip(*parts, strict=True)
        return CoefficientPosterior(*(np.concatenate(each)[order.argsort()] for each in columns))

    @property
    def counts(self) -> list[int]:
        """For each SD, how many things it is the SD of."""
        return [self.rows, *(len(each) for each in (self.starts, self.sizes) if len(each))]

    def rough_sds(self) -> Array:
        """Moment estimates of the SDs, as starting points. None is zero."""
        residuals, between = self.cluster_means[:, -1], []
        if self.levels == 2:
            means = np.bincount(self.outer, residuals) / np.bincount(self.outer)
            between, residuals = [means.std()], residuals - means[self.outer]
        if self.levels:
            between.append(residuals.std())
        sigma = self.within_sd if self.within_df else self.spread / 2
        return np.array([sigma, *np.maximum(between, 1e-3 * self.spread)])


class REML:
    """The linear model with no priors. With groups its SDs are the REML estimates."""

    def __init__(self, sums: SufficientStatistics) -> None:
        self.sums, self.sds = sums, sums.rough_sds()
        if sums.levels:
            # With flat priors on the coefficients, the SDs' likelihood is the REML likelihood.
            unit = np.r_[self.sds[0], np.hypot(self.sds[0], self.sds[1:])]
            best = scipy.optimize.minimize(
                lambda x: -self._solve(x * unit)[0][0],
                np.r_[1, np.full(sums.levels, 0.5)],
                method="Nelder-Mead",
                options={"xatol": 1e-6, "fatol": 1e-8},
            )
            self.sds = np.abs(best.x * unit)
        _, (self.means,), (self.covariance,) = self._solve(self.sds)
        self.variances = np.diag(self.covariance)
        self.level_dfs = self._level_dfs()
        self.dfs = self._satterthwaite()

    def _solve(self, sds: Array) -> tuple[Array, Array, Array]:
        flat = np.zeros(len(self.sums.gram))
        return self.sums.solve(flat, np.diag(flat), np.abs(sds)[None])

    def _level_dfs(self) -> Array:
        """For each SD: the count at its level, less the level above and the predictors there."""
        sums, total = self.sums, np.diag(self.sums.gram)
        varies = np.diag(sums.within)[:-1] > 0.05 * total
        dfs = [sums.rows - len(sums.sizes) - varies.sum()]
        if sums.levels == 2:
            weighted = sums.cluster_means[:, :-1] * sums.sizes[:, None]
            outer = np.add.reduceat(weighted, sums.starts) ** 2
            constant = 1 / np.add.reduceat(sums.sizes, sums.starts) @ outer > 0.95 * total
            dfs.append(len(sums.starts) - constant.sum())
            dfs.append(len(sums.sizes) - len(sums.starts) - (~varies & ~constant).sum())
        elif sums.levels:
            dfs.append(len(sums.sizes) - (~varies).sum())
        return np.maximum(dfs, 1)

    def mixing(self) -> Array:
        """Turns the SDs' squares into the variances of a row and of a typical group's mean."""
        sums, matrix = self.sums, np.eye(len(self.sds))
        if sums.levels:
            matrix[-1, 0] = np.mean(1 / sums.sizes)
        if sums.levels == 2:
            matrix[1] += np.mean(1 / np.bincount(sums.outer)) * matrix[2]
        return matrix

    def _satterthwaite(self) -> Array:
        """Each coefficient's degrees of freedom, ``1 / sum(share^2 / df)`` over the levels.

        A share is how much of the coefficient's variance rests on that level's mean square
        (Satterthwaite 1946, Biometrics Bulletin 2, 110-114).
        """
        mixing, squares, shares = self.mixing(), self.sds**2, []
        for level in range(1, len(squares)):
            nudge = np.linalg.inv(mixing)[:, level] * 1e-6 * (mixing @ squares)[level]
            # Both ends are lifted, so that an SD of zero is not pushed below it.
            ends = (squares + np.maximum(side * nudge, 0) for side in (1, -1))
            up, down = (np.diag(self._solve(np.sqrt(end))[2][0]) for end in ends)
            shares.append(np.clip(1e6 * (up - down) / self.variances, 0, 1))
        rest = np.maximum(np.ones(len(self.means)) - sum(shares), 0)
        return 1 / (1 / self.level_dfs @ np.array([rest, *shares]) ** 2)

    @property
    def effect(self) -> StudentT:
        return StudentT(self.dfs[1], self.means[1], np.sqrt(self.variances[1]))

    def named(self, names: list[str]) -> Conventional:
        width = len(self.means)
        rows = zip(names[:width], self.means, np.sqrt(self.variances), strict=True)
        return Conventional(
            "mixed model, REML" if self.sums.levels else "least squares",
            {name: Estimate(mean, se=se) for name, mean, se in rows},
            dict(zip(names[width:], self.sds.tolist(), strict=True)),
            float(self.dfs[1]),
            self.effect.interval,
        )

    def coefficient_tails(self, centres: Array, precisions: Array) -> list[Tails]:
        """For Normal priors: how far off the estimates are, with Welch's degrees of freedom."""
        tails = np.ones((len(centres), 2))
        for block in blocks(precisions):
            noise = self.covariance[np.ix_(block, block)]
            total = noise + np.linalg.inv(precisions[np.ix_(block, block)])
            share = np.linalg.solve(total, noise).diagonal().mean()
            df = min(self.dfs[block].min() / share**2, 1e9)
            tails[block] = normal_tails((self.means - centres)[block], total, df)
        return [(low, high) for low, high in tails.tolist()]


def sd_tails(prior: Distribution, variance: float, df: int, noises: Array) -> Tails:
    """For an estimated ``variance`` that is ``(sd^2 + noise) * chi^2 / df``.

    ``noises`` are equally likely values of what the levels within add to it.
    """
    squares = df * variance

    def tail(side: Callable[[Array], Array]) -> float:
        def chance(chi_squared: Array, _: Array) -> Array:
            sds = np.sqrt(np.maximum(squares / chi_squared[:, None] - noises, 0))
            return side(sds).mean(axis=1)

        marks = squares / (prior._breakpoints() ** 2 + noises.mean() + 1e-100 * squares)
        return average(Gamma(df / 2, rate=0.5), chance, marks)

    return tail(prior.cdf), tail(prior.sf)
