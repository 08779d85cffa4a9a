"""The evidence of a regression for yes/no outcomes or counts."""

from functools import cached_property, partial

import numpy as np
from scipy.special import ndtr

from coursekit.core.distribution import Distribution
from coursekit.core.families import HalfNormal, LogNormal
from coursekit.core.numerical import Numerical
from coursekit.core.quadrature import Spline, log_sum
from coursekit.core.quantity import Quantity
from coursekit.studies.regression.columns import Indices
from coursekit.studies.regression.glm import GLM, MANY_NODES, Expansion, MaximumLikelihood
from coursekit.studies.regression.glm_slices import (
    FEWEST_NODES,
    TOO_FEW_EVENTS,
    Slice,
    SlicedLikelihood,
    importance_sample,
    overview,
    sobol,
)
from coursekit.studies.regression.likelihood import (
    Conventional,
    Parameters,
    RegressionEvidence,
    Tails,
    Transform,
    blocks,
    log_masses,
    normal_tails,
)
from coursekit.validate import Array, Unanswerable


class GLMPosterior:
    """The model with a prior on its effect too. ``near`` is a similar posterior to start from."""

    def __init__(
        self, glm: GLM, sd_priors: list[Distribution], effect: Distribution, near: Slice | None
    ) -> None:
        self.glm, self.effect = glm, effect
        self.shaped = dict(enumerate(sd_priors, start=glm.width))  # the priors that are not Normal
        if isinstance(effect, LogNormal):
            self.glm = glm.times_normal(1, effect.mu, effect.sigma**-2)
        else:
            self.shaped[1] = effect
        self._marginals: dict[int, Distribution] = {}
        self.whole = overview(self.glm, self.shaped, near.nodes if near else FEWEST_NODES, near)
        self._overviews = {self.whole.nodes: self.whole}
        # An error matters less among many clusters, since it changes less across the posterior.
        limit = 0.02 * len(glm.sizes) ** 0.5
        while self.whole.nodes < MANY_NODES and abs(self.whole.quadrature_error(self.glm)) > limit:
            self.whole = self.overview(2 * self.whole.nodes + 1)

    def overview(self, nodes: int) -> Slice:
        if nodes not in self._overviews:
            near = self.overview(nodes // 2)
            self._overviews[nodes] = overview(self.glm, self.shaped, nodes, near)
        return self._overviews[nodes]

    def marginal(self, index: int) -> Distribution:
        """A parameter's prior times its own likelihood, which is sliced as the effect's is."""
        if index not in self._marginals:
            glm, prior = self.glm, self.shaped.get(index)
            if prior is None:
                (block,) = (each for each in blocks(glm.precisions) if index in each)
                variance = np.linalg.inv(glm.precisions[np.ix_(block, block)])[0, 0]
                prior = LogNormal(glm.centres[index], variance**0.5)
                glm = glm.times_normal(index, glm.centres[index], -1 / variance)
            spline = SlicedLikelihood(glm, index, self.overview, self.whole.nodes).covering(prior)
            scale = glm.scales[index]
            marks = np.concatenate([prior._breakpoints(), scale.back(spline.knots)])
            log_f = partial(_log_product, prior, spline, scale)
            self._marginals[index] = Numerical(log_f, prior.support(), marks)
        return self._marginals[index]

    def _some_peaks(self) -> Expansion:
        """The peaks at 128 of the grid's bins, which are drawn by their shares."""
        whole = self.whole
        shares, count = whole.grid.bin_shares, 128 if whole.grid.axes else 1
        drawn = np.random.default_rng(1).choice(shares.size, count, p=shares.ravel())
        bins, which = np.unique(drawn, return_inverse=True)
        points, *_, intercepts = whole.peaks.rows([whole.best] * len(bins))
        for at, axis in enumerate(whole.grid.axes):
            points[:, axis.index] = axis.middles[np.unravel_index(bins, shares.shape)[at]]
        free = self.glm.free(list(self.shaped))
        return self.glm.peaks(points, intercepts, free, whole.nodes).rows(which)

    @cached_property
    def sample(self) -> tuple[Array, Array, Expansion, Indices]:
        """Points worth at least 500 independent draws, their weights, the peaks, and each one's."""
        peaks, free, nodes = self._some_peaks(), self.glm.free(list(self.shaped)), self.whole.nodes
        for count in 2**10, 2**12, 2**14, 2**16:
            proposal = sobol(len(free), count)
            which = (proposal.places * len(peaks.points)).astype(np.intp)
            for _ in range(3):
                points, logs = importance_sample(self.glm, peaks, which, free, proposal, nodes)
                weights = np.exp(logs - log_sum(logs))
                if weights @ weights < 1 / 500:
                    return points, weights, peaks, which
                proposal = proposal.adapted(logs)
        raise Unanswerable(f"Could not draw from this posterior, because {TOO_FEW_EVENTS}.")

    def draw(self, draws: int, rng: np.random.Generator) -> Parameters:
        """Importance resampling: candidates are chosen with the chances that their weights give."""
        glm, (points, weights, peaks, which) = self.glm, self.sample
        chosen = rng.choice(len(points), draws, p=weights)
        points, intercepts = points[chosen], None
        if glm.sizes.size:
            intercepts = glm.draw_intercepts(points, peaks.intercepts[which[chosen]], rng)
        spread = None if glm.log_exposure is None else glm.sd(points, glm.width)[:, 0]
        return Parameters(points[:, : glm.width], spread, intercepts)


def _log_product(
    prior: Distribution, spline: Spline, scale: Transform, x: Array, one_minus_x: Array
) -> Array:
    return prior._log_density(x, one_minus_x) + spline(scale.forward(x))


def _root_tails(prior: Distribution, edges: Array, logs: Array) -> Tails:
    """Tail areas from a log likelihood, given in each of the bins between these edges.

    At the true value, the root of twice the log likelihood's fall from its peak, with the sign of
    the peak's side, is nearly a standard Normal. Its tail areas are averaged over the prior.
    Unlike an estimate's z-score, this needs no finite estimate.
    """
    logs = np.concatenate([logs[:1], logs, logs[-1:]])
    root = np.sign(logs.argmax() - np.arange(len(logs))) * np.sqrt(2 * (logs.max() - logs))
    masses = np.exp(log_masses(prior, edges))
    return float(masses @ ndtr(root)), float(masses @ ndtr(-root))


class GLMEvidence(RegressionEvidence):
    """The likelihood of an odds ratio or a rate ratio. ``glm_slices`` explains the method."""

    def __init__(
        self,
        glm: GLM,
        names: list[str],
        sd_priors: list[Distribution],
        quantity: Quantity,
        similar: RegressionEvidence | None,
    ) -> None:
        self.glm, self.names, self.rows = glm, names, glm.rows
        self._sd_priors, self._quantity = sd_priors, quantity
        near = similar._whole if isinstance(similar, GLMEvidence) else None
        # It stands in for the effect's prior, where only a rough posterior is needed.
        self._guide = self._latest = GLMPosterior(glm, sd_priors, LogNormal(0, 3 * glm.unit), near)
        self._whole: Slice = self._guide.whole
        self.likelihood = SlicedLikelihood(glm, 1, self._guide.overview, self._whole.nodes)
        self._rough = self.likelihood.curve(self.likelihood.least)

    def covering(self, prior: Distribution, power: float) -> Spline:
        return self.likelihood.covering(prior, power)

    @cached_property
    def everywhere(self) -> Spline:
        return self.likelihood.curve(self.likelihood.effort_for(self._guide.effect)).out_to(
            20 * self.glm.unit
        )

    def _breakpoints(self) -> Array:
        return np.exp(self._rough.centre + self._rough.spread * np.array([-8, -4, -1.3, 1.3, 4, 8]))

    @property
    def _nearly_flat(self) -> LogNormal:
        # Under perfect separation the likelihood levels off, and has no area of its own.
        return LogNormal(self._rough.centre, 10 * self.glm.unit)

    def normalised(self) -> Distribution:
        return self._update(self._nearly_flat).posterior

    def _given(self, effect: Distribution) -> GLMPosterior:
        if self._latest.effect is not effect:
            self._latest = GLMPosterior(self.glm, self._sd_priors, effect, self._whole)
        return self._latest

    def other(self, index: int, effect: Distribution) -> Distribution:
        return self._given(effect).marginal(index)

    def draw(self, effect: Distribution, draws: int, rng: np.random.Generator) -> Parameters:
        return self._given(effect).draw(draws, rng)

    def slopes_and_sds(self, effect: Distribution) -> tuple[Array, Array]:
        """Central values for the covariates' log ratios and for the SDs, all at once."""
        glm, places = self.glm, range(self.glm.width, len(self.names))
        points, weights, *_ = self._given(effect).sample
        centre = weights @ points  # to within about a twentieth of an SD
        sds = [glm.sd(centre[None], index).item() for index in places]
        return centre[2 : glm.width], np.array(sds)

    @cached_property
    def conventional(self) -> Conventional:
        start = self._whole.peaks.rows([self._whole.best])
        return MaximumLikelihood(self.glm, start).named(self.names)

    def _tail_areas(self, prior: Distribution) -> Tails:
        spline = self._rough.covering(self._nearly_flat)
        edges, middles = spline.bins()
        return _root_tails(prior, np.exp(edges), spline(middles))

    def all_tails(self, effect: Distribution) -> list[Tails]:
        tails = self._coefficient_tails()
        tails[1] = self._tail_areas(effect)
        return tails + [self._sd_tails(*each) for each in enumerate(self._sd_priors, len(tails))]

    def _coefficient_tails(self) -> list[Tails]:
        """From how far each coefficient moved, which is finite even where its estimate is not.

        Over the data that a prior with variance ``s^2`` predicts, a posterior with variance ``v``
        has its centre about the prior's, with variance ``s^2 - v``.
        """
        glm, (grid, peaks, _) = self._guide.glm, self._whole
        posterior, tails = np.linalg.inv(peaks.curvature), np.ones((glm.width, 2))
        for block in blocks(glm.precisions):
            # The excess keeps the variance positive where the data taught nothing.
            prior = 1.0001 * np.linalg.inv(glm.precisions[np.ix_(block, block)])
            gaps = peaks.points[:, block] - glm.centres[block]
            each = normal_tails(gaps, prior - posterior[:, block][:, :, block])
            tails[block] = each @ grid.node_shares.ravel()
        return [(low, high) for low, high in tails.tolist()]

    def _sd_tails(self, index: int, prior: Distribution) -> Tails:
        """From this SD's likelihood, over a range that does not depend on its prior."""
        guide = self._guide
        likelihood = SlicedLikelihood(guide.glm, index, guide.overview, self._whole.nodes)
        spline = likelihood.curve(likelihood.least).covering(HalfNormal(3))
        edges, middles = spline.bins()
        return _root_tails(prior, likelihood.scale.back(edges.clip(0)), spline(middles))
