"""What a regression tells a report."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import Any, Self, cast

import numpy as np

from coursekit.core.distribution import Distribution
from coursekit.core.evidence import two_sided
from coursekit.core.quantity import Quantity
from coursekit.report.code.model import predictors
from coursekit.report.describers.base import (
    Conflict,
    Describer,
    Impossible,
    InPractice,
    Reference,
    Role,
    Unit,
    Unknown,
    absolute_risk,
)
from coursekit.report.describers.two_arms import UNBOUNDED
from coursekit.report.words import PER_UNIT, Measure, Words, listed, paragraph
from coursekit.studies.draws import Weighted
from coursekit.studies.regression import columns
from coursekit.studies.regression.columns import first_rows
from coursekit.studies.regression.glm_evidence import GLMEvidence
from coursekit.studies.regression.likelihood import RegressionEvidence
from coursekit.studies.regression.regression import Regression
from coursekit.studies.regression.sample import Term, check_scale
from coursekit.validate import Array, Unanswerable, plural, show, to_precision

SEED, SIMULATIONS, MOST_SIMULATED_ROWS = 1, 2000, 500
MOST_INTEGRATED = 12  # coefficients. With more, the covariates' posteriors come from draws.
MOST_LISTED = 6  # levels or values
MOST_CODES = 12  # whole numbers in a column that may really be labels
ANONYMOUS = r"(?i)index|id|(subject|participant|person)([ _.]?id)?"
PEOPLE = (
    r"(?i)(patient|participant|subject|volunteer|pupil|student|adult)s|people|(wo)?men|children"
)


def filled_in(study: Regression, words: Words) -> Words:
    """The author's terms, checked against the data, with any that the table can supply."""
    first, used = study.sample.terms[0], list(dict.fromkeys(t.column for t in study.sample.terms))
    used += filter(None, [study.outcome, study.exposure, *study.levels])
    labels = {columns.match(used, key, "column"): text for key, text in words.labels.items()}
    label, scale = labels.get(first.column, first.column), words.scale
    if scale is not None:
        check_scale(str(study.outcome), study.sample.outcomes, scale)
    elif np.isfinite(study.scale).any():
        scale = study.scale
    if first.level is None:
        words = words._replace(predictor=words.predictor or label)
    else:
        words = words._replace(
            treatment=words.treatment or f"{label} = {first.level}",
            control=words.control or f"{label} = {first.reference}",
        )
    if study.family.name == "count" and not words.units:
        per = f"unit of {labels.get(study.exposure, study.exposure)}" if study.exposure else "row"
        words = words._replace(units=f"per {per}")
    outcome = words.outcome or labels.get(str(study.outcome), study.named_outcome)
    return words._replace(outcome=outcome, labels=labels, scale=scale)


class RegressionDescriber(Describer):
    study: Regression
    options = ("scale", "labels")

    @property
    def evidence(self) -> RegressionEvidence | None:
        return self.study.evidence() if self.study.observed else None

    def label(self, column: str) -> str:
        return self.words.labels.get(column, column)

    def groups(self, column: str) -> str:
        """What the clusters are, in the plural."""
        if self._rows_are_of(column):
            return self.words.rows
        noun = self.words.labels.get(column) or re.sub(r"(?i)[ _.]id$", "", column).lower()
        if column in self.words.labels or re.fullmatch("(?!index$|.+id$)[a-z]{3,}", noun):
            return noun if noun.endswith("s") and not noun.endswith("ss") else plural(noun)
        return f"values of {column}"

    def _rows_are_of(self, column: str) -> bool:
        """Whether ``rows=`` names the clusters, as when patients are measured more than once."""
        noun, rows = re.sub(r"(?i)[ _.]?id$", "", self.label(column)).lower(), self.words.rows
        if column != self.study.levels[-1] or not rows:
            return False
        return rows.lower() in (noun, plural(noun)) or bool(
            re.fullmatch(ANONYMOUS, self.label(column)) and re.fullmatch(PEOPLE, rows)
        )

    @property
    def observations(self) -> str:
        repeated = any(map(self._rows_are_of, self.study.levels))
        return "observations" if repeated else self.words.observations

    @cached_property
    def _columns(self) -> list[list[Term]]:
        """Each covariate's terms."""
        return [list(each) for _, each in groupby(self.study.sample.terms[1:], lambda t: t.column)]

    def _values(self, term: Term) -> Array:
        return self.study.sample.predictors[:, self.study.sample.terms.index(term)]

    # The priors.

    @property
    def main(self) -> Unknown:
        main = super().main
        return main._replace(parameters={self.study.treatment: main.name})

    @cached_property
    def unknowns(self) -> list[Unknown]:
        study, outcome, level = self.study, self.words.the_outcome, self.study.family.level
        units = self.measure.units

        def unknown(name: str, title: str, role: Role, measure: Measure, *aliases: str) -> Unknown:
            prior = study.priors[name]
            return Unknown(f"the {title}", role, prior, measure, {name: title}, aliases)

        about = f"{outcome}, with every predictor at its mean,"
        intercept = Measure(Quantity("mean"), f"the mean of {about}", units)
        if level:
            per = self.words.units if level == "rate" else ""
            intercept = Measure(Quantity("amount"), f"the {level} of {about}", per)
        found = [self.main, unknown("intercept", "intercept", "intercept", intercept)]
        found += map(self._covariate, list(predictors(study).values())[1:])
        alike = f"among otherwise similar {self.observations}"
        if study.family.spread == "sigma":
            sd = Measure(Quantity("mean"), f"the SD of {outcome} {alike}", units)
            found.append(unknown("sigma", "residual SD", "sd", sd))
        elif study.family.spread:
            sd = Measure(Quantity("mean"), f"the SD of the true rate {alike}, over its mean,")
            found.append(unknown("overdispersion", "overdispersion", "sd", sd))
        for name, column in zip(study.level_sds, study.levels, strict=True):
            title = f"SD between {self.groups(column)}"
            about = f"the {title} of the {f'log {level}' if level else 'mean'} of {outcome}"
            sd = Measure(Quantity("mean"), about, units)
            found.append(unknown(name, title, "sd", sd, "cluster_sd", column))
        return found

    def _covariate(self, terms: list[Term]) -> Unknown:
        first = terms[0]
        label, values = self.label(first.column), np.unique(self._values(first))
        names = {term.name: f"{label}: {term.level} against {term.reference}" for term in terms}
        contrast = f"when {label} is {first.level} rather than {first.reference}"
        if len(terms) > 1:
            contrast = f"between any two of the {len(terms) + 1} levels of {label}"
        elif first.level is None:
            contrast, names = f"{PER_UNIT} {label}", {first.name: label}
            if len(values) == 2 and np.ptp(values) == 1:
                contrast = f"when {label} is {show(values[1])} rather than {show(values[0])}"
        gap = f"{self.quantity.kind} for" if self.quantity.log_axis else "difference in"
        measure = self.measure._replace(about=f"the {gap} {self.words.the_outcome} {contrast}")
        title = label if first.exchangeable else names[first.name]
        prior = self.study.priors[first.name]
        return Unknown(title, "covariate", prior, measure, names, (first.column,))

    def with_priors(self, priors: Mapping[str, Any]) -> Self:
        if self.main.name in priors:
            return super().with_priors(priors)
        return replace(self, study=self.study._with_priors(priors))

    def model(self) -> Regression:
        return self.study

    # What it found.

    def posteriors(self) -> dict[str, Distribution]:
        study, evidence, found = self.study, self.study.evidence(), {}
        if len(study.sample.terms) > MOST_INTEGRATED:
            draws = evidence.draw(self.prior, 4 * SIMULATIONS, np.random.default_rng(SEED))
            link = self.quantity.link
            for term, column in zip(study.sample.terms[1:], draws.coefficients.T[2:], strict=True):
                found[term.name] = Weighted(link.back(column)[0], np.ones(len(column)), link)
        return {name: found.get(name) or study.posterior(name) for name in study.priors}

    @cached_property
    def estimate(self) -> tuple[float, float]:
        if not self.study.observed:
            return float(self.quantity.link.forward(self.prior.median())), self._planned_se()
        estimate, se = (fit := self.study.conventional().effect).estimate, fit.se
        if not np.isfinite(se):
            estimate, se = self.belief.median(), self._planned_se()
        return float(self.quantity.link.forward(estimate)), se

    def _planned_se(self) -> float:
        """The effect's standard error if the intercept and the SDs are at their prior medians.

        Its precision is ``sum(w x^2)``, for rows with weights ``w`` and centred arms ``x``. A
        group's intercept takes away ``sum(w x)^2 / (sum(w) + 1 / sd^2)``, and shrinks both sums
        for the level above.
        """
        study, x = self.study, self.study.sample.predictors[:, 0]
        spread = study.priors[study.family.spread].median() if study.family.spread else 0
        line = self.quantity.link.forward(study.priors["intercept"].median())
        weights = study.family.information(line + study.log_exposures, spread)
        centred = x - np.average(x, weights=weights)
        totals, members = weights * centred, np.arange(study.rows)
        information = totals @ centred
        for name, codes in zip(study.level_sds[::-1], study.sample.groups[::-1], strict=True):
            totals, weights = (np.bincount(codes[members], each) for each in (totals, weights))
            variance = study.priors[name].median() ** 2
            kept = 1 / (1 + weights * variance)
            information -= (totals**2 * variance * kept).sum()
            totals, weights, members = totals * kept, weights * kept, first_rows(codes)
        return float(information**-0.5)

    def unit(self) -> Unit:
        return Unit(self.estimate[1] * self.study.rows**0.5, self.study.rows, self.observations)

    def reference(self) -> Reference | None:
        fit = self.study.conventional()
        if np.isnan(fit.effect.estimate):
            return None
        return Reference(fit.method, fit.effect.estimate, *fit.interval())

    def conflicts(self) -> dict[str, Conflict]:
        tails, found = self.study.tails(), {}
        for unknown in self.unknowns:
            low, high = tails[unknown.name]
            wide = unknown.role == "sd" and low < high and _merely_wide(unknown.prior, low)
            if not low == high == 1:  # Otherwise the data say nothing of it.
                excuse = "the prior is merely wide" if wide else ""
                found[unknown.name] = Conflict(two_sided((low, high)), excuse)
        return found

    @cached_property
    def simulated_rows(self) -> Array:
        count = min(self.study.rows, MOST_SIMULATED_ROWS)
        return np.random.default_rng(SEED).choice(self.study.rows, count, replace=False)

    @cached_property
    def simulations(self) -> Array:
        return self.study.simulate(SIMULATIONS, seed=SEED, rows=self.simulated_rows)

    @cached_property
    def replicates(self) -> Array:
        return self.study.replicate(SIMULATIONS // 4, seed=SEED, rows=self.simulated_rows)

    def impossible(self) -> Impossible | None:
        if self.study.family.name == "binary" or self.words.scale is None:
            return Impossible(None) if self.study.family.name == "normal" else None
        lower, upper = self.words.scale
        both = [self.simulations, self.replicates] if self.study.observed else [self.simulations]
        return Impossible((lower, upper), *(((x < lower) | (x > upper)).mean() for x in both))

    # What to say of it.

    @property
    def adjustment(self) -> str:
        names = [self.label(terms[0].column) for terms in self._columns]
        return f", adjusted for {listed(names)}," if names else ""

    def describe(self) -> str:
        study, words = self.study, self.words
        on = words.predictor or f"arm ({words.treatment} against {words.control})"
        text = f"{study.family.model} of {words.the_outcome} on {on}"
        text += self.adjustment.removesuffix(",")
        if study.exposure:
            text += f", with {self.label(study.exposure)} as the exposure"
        rows, was = f"{study.rows:,} {self.observations}", "was" if study.observed else "will be"
        for column, codes in zip(study.levels[::-1], study.sample.groups[::-1], strict=True):
            link = "of" if self._rows_are_of(column) else "from"
            rows += f" {link} {codes.max() + 1:,} {self.groups(column)}"
        independent = "" if study.levels else ", taken as independent"
        parts = [f"The model, a {text}, {was} fitted to {rows}{independent}."]
        if study.levels:
            groups = listed([self.groups(column) for column in study.levels])
            scale = f" for the log {study.family.level}" if study.family.level else ""
            parts.append(
                f"The {groups} have Normal random intercepts{scale}, and {self.main.title} is "
                "assumed to be the same in all."
            )
        if study.family.name == "count":
            parts.append("A count with mean m has variance m + (overdispersion × m)².")
        if self.quantity.log_axis:
            parts.append("The priors for the coefficients are stated for their exponentials.")
        return paragraph(*parts, "Predictors are centred on their means.", *self._left_out())

    def _left_out(self) -> Iterator[str]:
        if counts := self.study.left_out:
            reasons = listed([f"{count:,} where {reason}" for reason, count in counts.items()])
            labels = {**self.words.labels, str(self.study.outcome): "the outcome"}
            for column, label in labels.items():
                reasons = reasons.replace(f"where {column} is ", f"where {label} is ")
            total = len(self.study.sample.kept)
            yield f"Of the table's {total:,} rows, these were left out: {reasons}."
        for category in self.study.sample.categories:
            for spellings in category.merged:
                same = listed(list(map(repr, spellings)))
                yield f"In {category.column}, {same} were read as one."

    def in_practice(self) -> InPractice:
        study, outcomes = self.study, self.study.sample.outcomes
        if outcomes is None or not self.quantity.log_axis or self.words.predictor:
            return InPractice()
        control = study.sample.predictors[:, 0] == 0
        exposures = np.exp(study.log_exposures)
        baseline, seen = (outcomes[arm].sum() / exposures[arm].sum() for arm in (control, ~control))
        if baseline == 0 or (baseline == 1 and study.family.name == "binary"):
            return InPractice()
        spread = 0.0
        if study.family.name == "binary":  # The more its rows differ, the less an arm's risk moves.
            try:
                slopes, sds = cast(GLMEvidence, self.evidence).slopes_and_sds(self.prior)
            except Unanswerable:
                return InPractice()
            spread = np.sqrt(np.var(study.sample.predictors[:, 1:] @ slopes) + sds @ sds)
        return absolute_risk(self, baseline, (seen, baseline), spread)

    def variables(self) -> list[list[str]]:
        """A table of what was analysed, its header first."""
        study, sample, words = self.study, self.study.sample, self.words
        x = sample.predictors[:, 0]
        arms = {"All": np.full(len(x), True)}
        if not words.predictor:
            arms = {words.treatment: x == 1, words.control: x == 0}

        def row(name: str, summary: Any, values: Array) -> list[str]:
            return [name, *(summary(values[arm]) for arm in arms.values())]

        rows = [["Variable", *arms], row(self.observations, lambda x: f"{len(x):,}", x)]
        if sample.outcomes is not None:
            summary = _events if study.family.name == "binary" else _numbers
            rows.append(row(words.the_outcome, summary, sample.outcomes))
        if words.predictor:
            rows.append(row(words.predictor, _numbers, x))
        if sample.exposures is not None:
            rows.append(row(self.label(str(study.exposure)), _numbers, sample.exposures))
        for terms in self._columns:
            label, values = self.label(terms[0].column), self._values(terms[0])
            if terms[0].level is not None:
                codes = sum(code * self._values(term) for code, term in enumerate(terms, 1))
                levels = [terms[0].reference, *(term.level for term in terms)]
                values = np.array(levels)[np.asarray(codes, dtype=int)]
            rows.append(row(label, _numbers if terms[0].level is None else _levels, values))
        for column, codes in zip(study.levels, sample.groups, strict=True):
            rows.append(row(self.groups(column), lambda x: f"{len(np.unique(x)):,}", codes))
        return rows

    def cautions(self) -> list[str]:
        study, found = self.study, []
        if study.observed and np.isinf(study.conventional().effect.se):
            found.append(UNBOUNDED)
        if study.levels and study.family.name == "binary":
            found.append(
                f"The odds ratio holds within {self.groups(study.levels[0])}; across them all it "
                "is nearer to 1."
            )
        places = self.words.treated_arm, self.words.control_arm
        lost = [f"{n:,} {place}" for n, place in zip(study.sample.lost, places, strict=False) if n]
        if not study.sample.lost and study.left_out:
            lost = [f"{sum(study.left_out.values()):,}"]
        if lost:
            found.append(
                f"Missing values removed some {self.observations} ({listed(lost)}), which can bias "
                "the result."
            )
        return found

    def advice(self) -> list[str]:
        found = []
        for term in self.study.sample.terms:
            values = np.unique(self._values(term))
            if 3 <= len(values) <= MOST_CODES and (values % 1 == 0).all():
                found.append(
                    f"{term.name} takes the values {listed([show(value) for value in values])}, "
                    "and is used as a slope. If they are only labels, make it a category."
                )
        if self.study.observed and self.reference() is None:
            found.append("There is no conventional estimate, since the likelihood has no peak.")
        named = [terms[0].column for terms in self._columns] + self.study.levels
        if bare := [column for column in named if column not in self.words.labels]:
            found.append(f"Give labels= to say in words what these are: {listed(bare)}.")
        return found


def _merely_wide(prior: Distribution, low_tail: float) -> bool:
    """Whether an SD this far down in its prior is still a value that the prior finds likely.

    A HalfNormal(100) gives only 1% to values under 1.25, yet its density is highest there.
    """
    seen = prior.ppf(max(low_tail, 1e-100))
    return prior.support()[0] == 0 and prior.pdf(seen) >= prior.pdf(prior.median()) / 4


def _events(outcomes: Array) -> str:
    return f"{outcomes.sum():,.0f} ({outcomes.mean():.1%})"


def _numbers(values: Array) -> str:
    if len(np.unique(values)) <= 2:
        return _levels(np.array([show(x) for x in values]))
    mean, sd = (to_precision(x, values.std() / 3) for x in (values.mean(), values.std(ddof=1)))
    like = 10 if (values % 1 == 0).all() else values.std() / 3
    low, high = (to_precision(x, like) for x in (values.min(), values.max()))
    return f"mean {mean} (SD {sd}), from {low} to {high}"


def _levels(values: Array) -> str:
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) > MOST_LISTED:
        return f"{len(levels)} levels"
    return ", ".join(f"{level} (n = {n:,})" for level, n in zip(levels, counts, strict=True))
