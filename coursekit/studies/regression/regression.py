"""Two arms' comparison, or a slope, from a table, with covariates and, if need be, clusters."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from coursekit import progress, validate
from coursekit.core.distribution import Distribution, Seed
from coursekit.core.evidence import two_sided
from coursekit.core.priors import Prior, spread
from coursekit.core.quantity import Quantity
from coursekit.studies.regression import columns, sample
from coursekit.studies.regression.columns import first_rows
from coursekit.studies.regression.glm import GLM
from coursekit.studies.regression.glm_evidence import GLMEvidence
from coursekit.studies.regression.likelihood import (
    Conventional,
    Parameters,
    RegressionEvidence,
    Tails,
)
from coursekit.studies.regression.linear import SufficientStatistics
from coursekit.studies.regression.linear_evidence import LinearEvidence
from coursekit.studies.regression.outcomes import OutcomeFamily, named
from coursekit.studies.regression.sample import Coding, CovariatePrior, Roles
from coursekit.validate import Array

MOST_SIMULATED = 100_000_000
OWNERS = {"sigma": "normal", "event": "binary", "overdispersion": "count", "exposure": "count"}


class Regression:
    """A treatment effect or a slope, adjusted for covariates, with a prior on every unknown.

    Each row has ``line = intercept + effect * treated + slopes * covariates``, plus a Normal
    intercept for its cluster. Predictors are centred, so the intercept applies at the mean of
    every predictor. The outcome depends on ``family``:

    - ``"normal"``: Normal, with mean ``line`` and SD ``sigma``.
    - ``"binary"``: yes or no, with odds ``exp(line)``.
    - ``"count"``: negative binomial, with ``mean = exposure * exp(line)`` and
      ``variance = mean + (overdispersion * mean)**2``.

    For the last two you never take a logarithm. The intercept is the odds or the rate, and every
    other coefficient is a ratio, in its prior and in its posterior. Only ``cluster_sd`` is on the
    log scale.

    Rows with a missing value, or from another arm, are left out and counted in ``left_out``.
    ``rows`` is the number that remain. ``sample.outcomes`` holds their outcomes, in the order that
    ``simulate`` and ``replicate`` use.

    Args:
        data: A table with a row for each observation.
        outcome: The outcome's column. Leave it out, or blank, while the study is being planned.
        treatment: The column of arms.
        predictor: In place of ``treatment``, a numeric column whose slope is the effect.
        treated: The label of the treated arm, unless the arms are coded 1 and 0.
        control: The label of the arm that it is compared with.
        effect: Any prior for treated minus control or for the slope, or for their ratio.
        covariates: A Normal prior for each column's slope, or a LogNormal for its ratio per unit.
            For a column of categories (text, or a pandas ``Categorical``), give one prior centred
            on no difference, for the gap between any two levels; or ``{level: prior}`` for every
            level but the reference.
        intercept: A Normal prior, or a LogNormal for the odds or the rate.
        family: ``"normal"``, ``"binary"`` or ``"count"``.
        sigma: For Normal outcomes, any positive prior for the residual SD.
        event: For yes/no outcomes, the label of the event, unless they are coded 1 and 0.
        exposure: For counts, a column of the time (or the like) over which each was counted.
        overdispersion: For counts, any positive prior. A value of 0 would be a Poisson model.
        cluster: A column of schools, clinics or the like, each of which gets a random intercept.
            For Normal outcomes it can be two nested columns, the larger groups first.
        cluster_sd: Any positive prior for the SD of those intercepts, or a list of two.
        scale: The lowest and highest outcomes possible. Any outside them is an error.
        genuine: ``{column: value}``, or a list of values, for what is real but looks like a slip:
            a number such as -99, a value labelled "No response", or a label such as "Aa" that
            differs from another only in case.

    Raises:
        ValueError: If a column cannot play its part. The message names it.
        TypeError: If a prior has the wrong shape, or an argument belongs to another family.

    >>> study = ck.Regression(
    ...     ck.load("education_intervention"),  # simulated
    ...     outcome="endline_score", treatment="intervention", effect=ck.Normal(0, 10),
    ...     covariates={"baseline_score": ck.Normal(0.6, 0.2)},
    ...     intercept=ck.Normal(60, 15), sigma=ck.HalfNormal(10),
    ... )
    >>> round(study.posterior("baseline_score").mean(), 1)
    0.9
    >>> study.simulate(draws=1000, seed=1).shape
    (1000, 261)
    >>> passes = ck.Regression(
    ...     ck.load("education_intervention").eval("passed = endline_score >= 70"),
    ...     family="binary", outcome="passed", treatment="intervention",
    ...     effect=ck.LogNormal(0, 0.7), intercept=ck.LogNormal(0, 1.5),
    ... )
    >>> round(passes.posterior("intervention").median(), 1)  # an odds ratio
    2.3
    """

    _similar: RegressionEvidence | None = None  # a fit with other priors, to start from

    def __init__(
        self,
        data: pd.DataFrame,
        *,
        outcome: str | None = None,
        treatment: str | None = None,
        predictor: str | None = None,
        effect: Prior,
        intercept: Prior,
        family: OutcomeFamily = "normal",
        sigma: Prior | None = None,
        covariates: Mapping[str, CovariatePrior] | None = None,
        treated: object = None,
        control: object = None,
        event: object = None,
        exposure: str | None = None,
        overdispersion: Prior | None = None,
        cluster: str | Sequence[str] | None = None,
        cluster_sd: Prior | Sequence[Prior] | None = None,
        scale: tuple[float, float] = (-math.inf, math.inf),
        genuine: Mapping[str, ArrayLike] | None = None,
    ) -> None:
        if not isinstance(data, pd.DataFrame):
            raise TypeError(f"data is a {type(data).__name__}. Give a table, from ck.read_table.")
        if not isinstance(covariates, Mapping | None):
            raise TypeError(f"covariates is {covariates!r}. Give {{column: prior}} for each.")
        self.family = named(family)
        if (treatment is None) == (predictor is None) or (predictor and (treated or control)):
            raise TypeError("Give treatment= and its arms, or else predictor= for a slope.")
        is_slope = predictor is not None and family == "normal"
        self.quantity = Quantity("slope") if is_slope else self.family.quantity
        _check_owners(
            family, sigma=sigma, event=event, overdispersion=overdispersion, exposure=exposure
        )
        levels = _levels(family, cluster, cluster_sd)
        roles = Roles(
            None if outcome is None else columns.find(data, outcome),
            columns.find(data, predictor if treatment is None else treatment),
            [(columns.find(data, name), prior) for name, prior in (covariates or {}).items()],
            [columns.find(data, name) for name, _ in levels],
            None if exposure is None else columns.find(data, exposure),
        )
        self.scale = validate.limits(scale)
        coding = Coding(
            treated, control, event, self.scale, treatment is None, _genuine(data, genuine)
        )
        self.sample = sample.prepare(data, roles, coding, self.family)
        self.rows, self.left_out = len(self.sample.predictors), self.sample.left_out
        self.outcome, self.exposure = _name(roles.outcome), _name(roles.exposure)
        self.treatment = str(roles.treatment.name)
        self.levels = [str(column.name) for column in roles.clusters]

        self._normals = {"intercept": self.family.coefficient(intercept, "the intercept")}
        self._effect = self.family.quantity.checked_prior(effect, "effect")
        self._sds = self._spread_prior(sigma if overdispersion is None else overdispersion)
        for name, (_, prior) in zip(self.level_sds, levels, strict=True):
            self._sds[name] = spread(prior, name)
        if taken := {"intercept", *self._sds} & {term.name for term in self.sample.terms}:
            raise ValueError(f"Column {min(taken)!r} has the name of a model parameter. Rename it.")
        self._normals |= {term.name: term.prior for term in self.sample.terms if term.prior}

    def _spread_prior(self, prior: Prior | None) -> dict[str, Distribution]:
        name = self.family.spread
        if name is None:
            return {}
        if prior is None:
            raise TypeError(
                f"Give {name}= a positive prior, such as a HalfNormal: family={self.family.name!r} "
                'needs one. For a yes/no outcome, give family="binary" instead.'
            )
        return {name: spread(prior, name)}

    @property
    def level_sds(self) -> list[str]:
        """The name of each level's SD."""
        nested = len(self.levels) > 1
        return [f"cluster_sd[{level}]" if nested else "cluster_sd" for level in self.levels]

    @cached_property
    def log_exposures(self) -> Array:
        exposures = self.sample.exposures
        return np.zeros(self.rows) if exposures is None else np.log(exposures)

    @property
    def named_outcome(self) -> str:
        """The outcome's column, with its event if that has a label of its own."""
        event = list(self.sample.outcome_levels[1:])
        labelled = event not in ([], ["1"], ["event"])
        return f"{self.outcome} ({event[0]})" if labelled else self.outcome or ""

    @property
    def cluster(self) -> str | list[str] | None:
        """The column of clusters, or both nested columns."""
        return self.levels if len(self.levels) > 1 else next(iter(self.levels), None)

    @property
    def observed(self) -> bool:
        """Whether there are outcomes yet."""
        return self.sample.outcomes is not None

    @property
    def priors(self) -> dict[str, Distribution]:
        """Every prior, under the name that ``posterior`` takes."""
        first = {"intercept": self._normals["intercept"], self.treatment: self._effect}
        return {**first, **self._normals, **self._sds}

    def _with_priors(self, priors: Mapping[str, Distribution]) -> "Regression":
        """The same rows, with other priors for some of the coefficients and SDs."""
        other = copy(self)
        other._similar = vars(other).pop("_evidence", None)
        other._normals = {name: priors.get(name, old) for name, old in self._normals.items()}  # type: ignore[misc]
        other._sds = {name: priors.get(name, old) for name, old in self._sds.items()}
        return other

    @cached_property
    def _design(self) -> Array:
        return self.sample.design()

    @cached_property
    @progress.shown("Fitting the regression")
    def _evidence(self) -> RegressionEvidence:
        outcomes, names, sds = self.sample.outcomes, list(self.priors), list(self._sds.values())
        if outcomes is None:
            why = f"column {self.outcome!r} is blank" if self.outcome else "outcome= was not given"
            raise ValueError(f"The study has no outcomes yet: {why}. Only simulate() can be used.")
        normals = [(prior.mu, prior.sigma**-2) for prior in self._normals.values()]
        centres, diagonal = np.array([normals[0], (0, 0), *normals[1:]], dtype=float).T
        precisions = np.diag(diagonal)
        for factor in self.sample.factors():
            # The gaps all share their reference level, so each pair has a correlation of a half.
            inverse = 2 * (np.eye(len(factor)) - 1 / (len(factor) + 1))
            precisions[np.ix_(factor, factor)] = diagonal[factor] * inverse
        if self.quantity.log_axis:
            offsets = self.log_exposures if self.family.name == "count" else None
            glm = GLM(self._design, outcomes, offsets, self.sample.clusters, centres, precisions)
            return GLMEvidence(glm, names, sds, self.quantity, self._similar)
        near = self._similar if isinstance(self._similar, LinearEvidence) else None
        groups = self.sample.groups
        sums = near.sums if near else SufficientStatistics(self._design, outcomes, groups)
        if (sums.within_sd if sums.within_df else sums.spread) <= 1e-7 * outcomes.std():
            raise ValueError(
                f"Column {self.outcome!r} is fixed exactly by the predictors and clusters, which "
                "leaves no residual spread. Check that none of them is a copy of it."
            )
        return LinearEvidence(sums, names, centres, precisions, sds, self.quantity, near)

    def evidence(self) -> RegressionEvidence:
        """The effect's likelihood, for ``update``, ``compare`` and the rest.

        At each value of the effect it is the probability of the outcomes, averaged over the priors
        of every other unknown. ``effect`` plays no part.

        Raises:
            ValueError: If there are no outcomes yet, or the predictors fix them exactly.
        """
        return self._evidence

    @progress.shown("Fitting the regression")
    def posterior(self, name: str) -> Distribution:
        """One parameter's posterior, with every other integrated out.

        Args:
            name: A key of ``priors``: the treatment, a covariate, ``"intercept"``, ``"sigma"``,
                ``"overdispersion"`` or ``"cluster_sd"``. A level of a category is named as in
                ``"site[north]"``, and is compared with the one that ``priors`` lacks. A nested
                level's SD is named as in ``"cluster_sd[school]"``.

        Returns:
            A distribution on the scale of the parameter's prior, so a ratio's is of the ratio.

        Raises:
            ValueError: As ``evidence`` does, or if its quantiles cannot be found to within 2% of
                an SD. The message says why.
        """
        return self._evidence.posterior(name, self._effect)

    def simulate(
        self, draws: int = 1000, *, seed: Seed = None, rows: ArrayLike | None = None
    ) -> Array:
        """Outcomes from the priors alone. It needs no real ones.

        Each simulated study draws every parameter from its prior, then an intercept for each
        cluster, then an outcome for each of the table's rows. An event is 1.

        Args:
            draws: How many studies.
            seed: A number, to get the same ones every time.
            rows: Positions among the rows analysed, for a study too large to simulate whole.

        Returns:
            An array with a study in each row.

        Raises:
            ValueError: If that is over 100 million outcomes.
        """
        draws, rng = self._checked(draws, rows), np.random.default_rng(seed)
        priors = list(self.priors.values())[: self._design.shape[1]]
        coefficients = np.column_stack([self.family.logs(prior, draws, rng) for prior in priors])
        for factor in self.sample.factors():
            reference = self.family.logs(priors[factor[0]], draws, rng)
            coefficients[:, factor] = (coefficients[:, factor] - reference[:, None]) / 2**0.5
        sds = {name: prior.rvs(draws, rng) for name, prior in self._sds.items()}
        intercepts = None
        if (clusters := self.sample.clusters) is not None:
            firsts = first_rows(clusters)
            intercepts = np.zeros((draws, len(firsts)))
            for name, codes in zip(self.level_sds, self.sample.groups, strict=True):
                each = sds[name][:, None] * rng.standard_normal((draws, codes.max() + 1))
                intercepts += each[:, codes[firsts]]
        parameters = Parameters(coefficients, sds.get(self.family.spread or ""), intercepts)
        return self._outcomes(parameters, rng, rows)

    @progress.shown("Fitting the regression")
    def replicate(
        self, draws: int = 1000, *, seed: Seed = None, rows: ArrayLike | None = None
    ) -> Array:
        """As ``simulate``, but from the posterior, for the same rows in the same clusters.

        If the model fits, the real outcomes should look like any one of these studies. It refuses
        when ``simulate`` or ``evidence`` would.
        """
        draws, rng = self._checked(draws, rows), np.random.default_rng(seed)
        return self._outcomes(self._evidence.draw(self._effect, draws, rng), rng, rows)

    def _checked(self, draws: int, rows: ArrayLike | None) -> int:
        draws = validate.count("draws", draws, 1)
        width = self.rows if rows is None else np.size(rows)
        if draws * width > MOST_SIMULATED:
            raise ValueError(
                f"{draws} draws of {width} rows is more than {MOST_SIMULATED:,} outcomes. "
                "Ask for fewer draws, or pick some rows with rows=."
            )
        return draws

    def _outcomes(
        self, parameters: Parameters, rng: np.random.Generator, rows: ArrayLike | None
    ) -> Array:
        chosen = slice(None) if rows is None else np.asarray(rows)
        line = parameters.coefficients @ self._design[chosen].T
        if self.sample.clusters is not None and parameters.intercepts is not None:
            line += parameters.intercepts[:, self.sample.clusters[chosen]]
        if self.exposure is not None:
            line += self.log_exposures[chosen]
        return self.family.simulate(line, parameters.spread, rng)

    @progress.shown("Fitting the regression")
    def conventional(self) -> Conventional:
        """The same model with no priors. It refuses when ``evidence`` would.

        For Normal outcomes it is least squares or, with clusters, REML, and the interval is
        ``estimate ± t * se`` on Satterthwaite's degrees of freedom. Otherwise it is maximum
        likelihood, and the interval is Wald's, on the log scale. Where an arm has no events the
        estimate is 0 or infinite, and the interval comes from the profile likelihood.

        Returns:
            A fit with ``effect``, ``interval()``, ``coefficients``, ``sigma``, ``overdispersion``
            and ``cluster_sd``.
        """
        return self._evidence.conventional

    @progress.shown("Fitting the regression")
    def tails(self) -> dict[str, Tails]:
        """Each prior's chance of data this low, and of data this high: see ``conflicts``."""
        return dict(zip(self.priors, self._evidence.all_tails(self._effect), strict=True))

    def conflicts(self) -> dict[str, float]:
        """How surprising the data are to each prior. It refuses when ``evidence`` would.

        Each number is twice the smaller prior predictive tail of what the data say about that
        parameter, as in ``ck.conflict``. A sound prior gives under 0.05 about one time in twenty,
        so among many priors expect a few. A prior on an SD can give a small one merely by being
        wide, and a report does not count that as a disagreement.

        Returns:
            A probability for each name in ``priors``. Levels that share one prior are judged
            together, and all get the same.
        """
        return {name: two_sided(tails) for name, tails in self.tails().items()}

    def __repr__(self) -> str:
        first = self.sample.terms[0]
        pairs = zip(self.levels[::-1], self.sample.groups[::-1], strict=True)
        within = "".join(f" in {codes.max() + 1} clusters ({name})" for name, codes in pairs)
        kind = "Regression" if self.family.name == "normal" else self.family.model.capitalize()
        arms = "a slope" if first.level is None else f"{first.level} against {first.reference}"
        merged = [each for labels in self.sample.categories for each in labels.merged]
        lines = [
            f"{kind} of {self.named_outcome or 'an outcome to come'} on {first.name} "
            f"({arms}): {self.rows} rows{within}",
            *(f"  read as one label: {', '.join(each)}" for each in merged),
            *(f"  {count} left out: {reason}" for reason, count in self.left_out.items()),
            *(f"  {name} ~ {prior}" for name, prior in self.priors.items()),
        ]
        return "\n".join(lines)


def _name(column: pd.Series | None) -> str | None:
    return None if column is None else str(column.name)


def _check_owners(family: str, **given: object) -> None:
    for name, value in given.items():
        if value is not None and OWNERS[name] != family:
            raise TypeError(
                f'{name}= is for family="{OWNERS[name]}", and this is family="{family}". '
                "Change the family, or leave it out."
            )


def _levels(
    family: str, cluster: str | Sequence[str] | None, cluster_sd: Prior | Sequence[Prior] | None
) -> list[tuple[str, Prior]]:
    """Each level's column and prior, the outermost first."""
    if cluster is None and cluster_sd is None:
        return []
    if cluster is None or cluster_sd is None:
        raise ValueError("Give cluster= and cluster_sd= together: the column and a prior.")
    many = isinstance(cluster, Sequence) and not isinstance(cluster, str)
    names = list(cluster) if many else [cast(str, cluster)]
    priors = list(cluster_sd) if isinstance(cluster_sd, Sequence) else [cluster_sd]
    if len(names) > (2 if family == "normal" else 1):
        raise ValueError(
            f"cluster is {names}. Normal outcomes can have two levels of groups, and other "
            "families one. Fit this in PyMC or brms, and bring its draws back with ck.Draws."
        )
    if len(names) != len(priors):
        raise ValueError(f"cluster is {names}. Give cluster_sd a list, with a prior for each.")
    return list(zip(names, priors, strict=True))


def _genuine(
    data: pd.DataFrame, given: Mapping[str, ArrayLike] | None
) -> defaultdict[str, set[str]]:
    if not isinstance(given, Mapping | None):
        raise TypeError(f"genuine is {given!r}. Give {{column: value}}, or {{column: [values]}}.")
    found = defaultdict[str, set[str]](set)
    for name, values in (given or {}).items():
        cells = np.array(values, dtype=object).ravel()
        found[str(columns.find(data, name).name)].update(map(columns.plain, cells))
    return found
