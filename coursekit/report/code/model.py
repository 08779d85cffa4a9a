"""What code is written from: a model of a few summaries, or a regression and its rows."""

from collections.abc import Mapping
from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from coursekit.core.distribution import Distribution
from coursekit.report.code.text import comment
from coursekit.studies.regression.regression import Regression
from coursekit.studies.regression.sample import Term

CLUSTERS = ("cluster", "subcluster")
RATIOS = {"binary": "odds_ratio", "count": "rate_ratio"}


class Reading(NamedTuple):
    """One observed number, and how it depends on the unknowns."""

    family: Literal["normal", "binomial", "poisson"]
    expected: str  # its mean, chance or rate: a formula in the priors' names, with exp and log
    value: float | None  # None before the data
    size: float  # its standard error, trials or exposure


class Summaries(NamedTuple):
    """A model of a few numbers, all of one family."""

    priors: Mapping[str, Distribution]  # each name is one word: brms allows no underscore
    readings: list[Reading]
    derived: Mapping[str, str] = {}  # other quantities of interest, each with its formula

    @property
    def observed(self) -> bool:
        return any(each.value is not None for each in self.readings)


def predictors(study: Regression) -> dict[str, list[Term]]:
    """The terms behind each of our columns: one, or all of a factor's exchangeable levels."""
    first, *others = study.sample.terms
    found = {"x" if first.level is None else "treated": [first]}
    for _, terms in groupby(others, lambda term: term.column if term.exchangeable else term.name):
        found[f"x{len(found)}"] = list(terms)
    return found


def levels(terms: list[Term]) -> list[str]:
    """A factor's labels, in the order of their codes."""
    return [str(terms[0].reference), *(str(term.level) for term in terms)]


def linear_prior(study: Regression, name: str) -> Distribution:
    """A coefficient's prior. One for odds, a rate or their ratio becomes one for its logarithm."""
    prior = study.priors[name]
    return prior.log() if study.family.name in RATIOS else prior


def cluster_sds(study: Regression) -> dict[str, Distribution]:
    """The prior for the SD at each level of clusters, under our name for its column."""
    return {name: study.priors[sd] for name, sd in zip(CLUSTERS, study.level_sds, strict=False)}


def rows(study: Regression) -> pd.DataFrame:
    """The analysed rows, as the code reads them: our own column names, and only numbers."""
    sample, table = study.sample, {}
    if sample.outcomes is not None:
        table["y"] = sample.outcomes.astype(float if study.family.name == "normal" else int)
    design = pd.DataFrame(sample.predictors, columns=[term.name for term in sample.terms])
    for name, terms in predictors(study).items():
        # This turns a factor's indicators into codes from 0, and leaves a single column alone.
        values = design[[term.name for term in terms]].to_numpy() @ np.arange(1, len(terms) + 1)
        table[name] = values if terms[0].level is None else values.astype(int)
    table |= dict(zip(CLUSTERS, sample.groups, strict=False))
    if sample.exposures is not None:
        table["exposure"] = sample.exposures
    return pd.DataFrame(table)


def opening_comment(study: Regression) -> list[str]:
    """What the file and the coefficients are. ``repr`` keeps the author's text in its comment."""
    notes = [
        "The CSV file that is read below holds the analysed rows, which may be private.",
        "It is written by report.save(path, data=True). Its columns are:",
    ]
    if study.observed:
        event = "".join(f", 1 for {label!r}" for label in study.sample.outcome_levels[1:])
        notes.append(f"  y: {study.outcome!r}{event}")
    notes += [f"  {name}: {_coding(terms)}" for name, terms in predictors(study).items()]
    for name, column in zip(CLUSTERS, study.levels, strict=False):
        notes.append(f"  {name}: {column!r}, numbered from 0")
    if study.exposure is not None:
        notes.append(f"  exposure: {study.exposure!r}")
    notes.append("The intercept applies at the mean of every predictor.")
    if level := study.family.level:
        notes.append(f"It is the log {level}, and each slope is a log {level} ratio.")
    return [line for note in notes for line in comment(note)]


def _coding(terms: list[Term]) -> str:
    first = terms[0]
    if first.level is None:
        return repr(first.column)
    if not first.exchangeable:
        return f"{first.column!r}, 1 for {first.level!r} against {first.reference!r}"
    codes = (f"{code} for {label!r}" for code, label in enumerate(levels(terms)))
    return f"{first.column!r}, {', '.join(codes)}"
