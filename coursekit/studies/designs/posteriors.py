"""The posterior after any count of successes, on nodes that are fitted once for all counts.

Two arms share their nodes, with the treated arm's moved along by the threshold, so that the chance
of one arm beating the other is a product of two matrices.
"""

import math
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev
from scipy import special

from coursekit.core.distribution import Distribution, Likelihood
from coursekit.core.numerical import Numerical
from coursekit.core.quadrature import (
    DEGREE,
    MOST_PANELS,
    NODES,
    TO_AREA_SERIES,
    TO_SERIES,
    WEIGHTS,
    Link,
    distinct,
)
from coursekit.validate import Array, Unanswerable

TO_AREA_SO_FAR = TO_AREA_SERIES @ chebyshev.chebvander(NODES, DEGREE + 1).T
TOLERANCE = 1e-9  # for each panel, as a share of any one posterior
DEPTH = 45  # a panel is left out if it is this far below the peak, in logs
REACH = 600.0  # a prior's probability beyond this logit is kept in one lump
TAILS = np.array([6, 14, 36, 100, 250, REACH, REACH + 2])
BLOCK = 128  # how many counts are worked on at once


def posterior(prior: Distribution, evidence: Likelihood) -> Distribution:
    """Bayes' rule, without refitting the other unknowns that a borrowed prior averages over."""
    if any(isinstance(part, Numerical) for part in prior._parts()):
        return evidence._update_density(prior, 1).posterior
    return prior._update(evidence, 1).posterior


class Posteriors(NamedTuple):
    """The posteriors for some counts, on the panels where any of them has probability."""

    panels: slice
    heights: Array  # counts by panels by nodes, each count's with an area of 1
    log_areas: Array  # what each was divided by

    def masses(self) -> Array:
        """Each node's probability, with a row for each count."""
        return (self.heights * WEIGHTS).reshape(len(self.heights), -1)

    def below(self) -> Array:
        """The probability below each node, with a row for each count."""
        areas = (self.heights.reshape(-1, NODES.size) @ TO_AREA_SO_FAR).reshape(self.heights.shape)
        whole = areas[:, :, -1]
        areas += (whole.cumsum(axis=1) - whole)[:, :, None]
        return areas.reshape(len(areas), -1)


class PriorNodes(NamedTuple):
    """One arm's prior, with a row of nodes for each panel."""

    log_rate: Array
    log_complement: Array  # of 1 - rate
    log_prior: Array  # per unit of a panel's own coordinate, which runs from -1 to 1

    def mirrored(self) -> "PriorNodes":
        """The same, with failures counted in place of successes."""
        flipped = (
            np.flip(part).copy() for part in (self.log_complement, self.log_rate, self.log_prior)
        )
        return PriorNodes(*flipped)

    def log_joint(self, counts: Array, trials: int, panels: slice = slice(None)) -> Array:
        rate, complement, prior = (part[panels] for part in self)
        return counts[:, None, None] * (rate - complement) + (trials * complement + prior)

    def after(self, counts: Array, trials: int) -> Posteriors:
        """The posteriors for increasing counts, which all lie between the first and the last."""
        ends = self.log_joint(counts[[0, -1]], trials).max(axis=2)
        matter = np.flatnonzero((ends > ends.max(axis=1, keepdims=True) - DEPTH).any(axis=0))
        panels = slice(matter[0], matter[-1] + 1)
        logs = self.log_joint(counts, trials, panels)
        tops = logs.max(axis=(1, 2))
        logs -= tops[:, None, None]
        # exp is many times slower where it underflows.
        heights = np.exp(np.maximum(logs, -200, out=logs), out=logs)
        areas = heights.sum(axis=1) @ WEIGHTS
        heights /= areas[:, None, None]
        return Posteriors(panels, heights, tops + np.log(areas))


class Arm(NamedTuple):
    prior: Distribution
    trials: int
    shift: float = 0.0  # its rate, less the position on the line that the arms share


class Mesh(NamedTuple):
    """Panels along the shared line. Each is on the logit scale of the stretch that it is in."""

    start: Array  # of the stretch
    end: Array
    left: Array
    half: Array

    def split(self, rough: Array) -> "Mesh":
        """With each rough panel cut in two."""
        start, end, left, half = (np.repeat(part, 1 + rough) for part in self)
        half[np.repeat(rough, 1 + rough)] /= 2
        second = np.cumsum(1 + rough)[rough] - 1
        left[second] += 2 * half[second]
        return Mesh(start, end, left, half)

    def nodes(self, arm: Arm) -> PriorNodes:
        z = (self.left[:, None] + self.half[:, None] * (NODES + 1)).clip(-REACH, REACH)
        width = (self.end - self.start)[:, None]
        under, over = self.start + arm.shift, (1 - arm.shift) - self.end
        inside = (under >= 0) & (over >= 0)
        along, remaining = width * special.expit(z), width * special.expit(-z)
        rate = np.where(inside[:, None], np.minimum(under[:, None] + along, 1), 0.5)
        one_minus_x = np.where(inside[:, None], np.minimum(over[:, None] + remaining, 1), 0.5)
        logs = arm.prior._log_density(rate.ravel(), one_minus_x.ravel()).reshape(z.shape)
        logs = logs + np.log(along * remaining / width * self.half[:, None])
        low, high = inside & (self.left < -REACH), inside & (self.left >= REACH)
        logs[low | high] = -np.inf
        low, high = low & (under == 0), high & (over == 0)
        logs[low] = np.log(arm.prior._cdf(rate[low, 0]) / 2)
        logs[high] = np.log(arm.prior._sf(rate[high, 0], one_minus_x[high, 0]) / 2)
        logs[~(inside[:, None] & np.isfinite(logs))] = -np.inf
        return PriorNodes(np.log(rate), np.log(one_minus_x), logs)


def _first_mesh(arms: tuple[Arm, ...]) -> Mesh:
    """Panels about four standard errors wide, with edges at the priors' breakpoints too."""
    ends = sorted({end - arm.shift for arm in arms for end in (0.0, 1.0)})
    marks = np.concatenate([arm.prior._breakpoints_and_bounds() - arm.shift for arm in arms])
    trials, stretches = max(arm.trials for arm in arms), []
    for start, end in pairwise(ends):
        count = math.ceil(math.pi * math.sqrt(trials * (end - start)) / 4) + 2
        even = 2 * np.log(np.tan(np.linspace(0, math.pi / 2, count)[1:-1]))
        known = Link(start, end).forward(marks[(marks > start) & (marks < end)])
        edges = distinct(np.r_[-TAILS, even, known[np.abs(known) < 30], TAILS])
        stretches.append(np.broadcast_arrays(start, end, edges[:-1], np.diff(edges) / 2))
    return Mesh(*np.concatenate(stretches, axis=1))


def _errors(nodes: PriorNodes, trials: int) -> Array:
    """Each panel's worst error, over counts about two standard errors apart."""
    shares = np.sin(np.linspace(0, math.pi / 2, math.ceil(1.5 * math.sqrt(trials)) + 2)) ** 2
    counts = np.unique(np.r_[1, trials - 1, np.round(trials * shares)])
    errors = np.zeros(len(nodes.log_prior))
    for at in range(0, counts.size, 32):
        panels, heights, _ = nodes.after(counts[at : at + 32], trials)
        found = np.abs(heights @ TO_SERIES[:, -3:]).sum(axis=2).max(axis=0)
        errors[panels] = np.maximum(errors[panels], found)
    return errors


@lru_cache(maxsize=16)
def _fitted(*arms: Arm) -> list[PriorNodes]:
    mesh = _first_mesh(arms)
    while len(mesh.left) < MOST_PANELS:
        with np.errstate(all="ignore"):
            nodes = [mesh.nodes(arm) for arm in arms]
        errors = np.max([_errors(n, arm.trials) for n, arm in zip(nodes, arms, strict=True)], 0)
        # Beside a jump or a spike, floating point limits how narrow a panel can be.
        rough = (errors > TOLERANCE) & (mesh.half > 1e-13)
        if not rough.any():
            if errors.max() < 1e-5:
                return nodes
            break
        mesh = mesh.split(rough)
    raise Unanswerable(
        "A prior is too narrow or too rough to integrate accurately. Use one without a spike, "
        "such as a Beta between 0 and 1 or a mixture of them."
    )


def fitted(*arms: Arm) -> list[PriorNodes]:
    """Each arm's nodes, on panels that they share."""
    # A posterior is a mixture of those after more trials, so one fit serves all smaller sizes.
    return _fitted(*(a._replace(trials=max(32, 1 << (a.trials - 1).bit_length())) for a in arms))


def blocks(first: int, last: int) -> list[Array]:
    """The counts from first to last, a block at a time."""
    return [np.arange(at, min(at + BLOCK, last + 1)) for at in range(first, last + 1, BLOCK)]
