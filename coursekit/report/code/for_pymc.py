"""A study's model as a PyMC program."""

import math
import re
import textwrap
from collections.abc import Iterable

from coursekit.core.discrete import Discrete
from coursekit.core.distribution import Distribution
from coursekit.core.quadrature import LINE
from coursekit.report.code.model import (
    RATIOS,
    Reading,
    Summaries,
    cluster_sds,
    levels,
    linear_prior,
    opening_comment,
    predictors,
)
from coursekit.report.code.priors import Written, is_short_table, written
from coursekit.report.code.text import (
    NO_MODEL,
    bracketed,
    code_number,
    comment,
    indented,
    paragraphs,
    renamed,
    times,
)
from coursekit.studies.regression.regression import Regression
from coursekit.studies.regression.sample import Term

PREAMBLE = """\
import numpy as np
import pandas as pd
import pymc as pm


def centred(x):
    return x - x.mean()
"""
LIKELIHOODS = {
    "normal": ("Normal", ["mu=linear", "sigma=sigma"]),
    "binary": ("Bernoulli", ["logit_p=linear"]),
    "count": ("NegativeBinomial", ["mu=pm.math.exp(linear)", "alpha=overdispersion**-2"]),
}


def pymc(model: Summaries | Regression | None, rows_file: str) -> str:
    """Code that defines ``model``, and leaves its draws in ``trace`` when it is run as a script."""
    if model is None:
        return NO_MODEL
    return _regression(model, rows_file) if isinstance(model, Regression) else _summaries(model)


def _model(body: str, observed: bool, arguments: str = "") -> str:
    draw = "pm.sample(model=model)" if observed else "pm.sample_prior_predictive(model=model)"
    return paragraphs(
        [f"with pm.Model({arguments}) as model:", *indented([body], 4)],
        ['if __name__ == "__main__":', f"    trace = {draw}"],
    )


def _summaries(model: Summaries) -> str:
    priors = [line for name, prior in model.priors.items() for line in _variable(name, prior)]
    derived = [
        _call(f"{name} = pm.Deterministic", [f'"{name}"', _formula(text)])
        for name, text in model.derived.items()
    ]
    names = ["y"] if len(model.readings) == 1 else [f"y{n + 1}" for n in range(len(model.readings))]
    readings = list(map(_reading, names, model.readings))
    return f"import pymc as pm\n\n{_model(paragraphs(priors + derived, readings), model.observed)}"


def _reading(name: str, each: Reading) -> str:
    expected, size = _formula(each.expected), code_number(each.size)
    family, arguments = {
        "normal": ("Normal", [f"mu={expected}", f"sigma={size}"]),
        "binomial": ("Binomial", [f"n={size}", f"p={expected}"]),
        "poisson": ("Poisson", [f"mu={times(size, expected)}"]),
    }[each.family]
    if each.value is not None:
        arguments.append(f"observed={code_number(each.value)}")
    return _call(f"pm.{family}", [f'"{name}"', *arguments])


def _regression(study: Regression, rows_file: str) -> str:
    setup = [
        f"rows = pd.read_csv({rows_file!r})",
        "d = {name: column.to_numpy() for name, column in rows.items()}",
        "coords = {}",
    ]
    for name, terms in predictors(study).items():
        if terms[0].exchangeable:
            setup.append(_list(f'coords["{name}"] = ', map(repr, levels(terms))))
    setup += [f'coords["{name}"] = np.unique(d["{name}"])' for name in cluster_sds(study)]
    family, arguments = LIKELIHOODS[study.family.name]
    observed = 'observed=d["y"]' if study.observed else "shape=len(rows)"
    likelihood = _call(f"pm.{family}", ['"y"', *arguments, observed])
    body = paragraphs(_priors(study), [*_linear_predictor(study), likelihood])
    model = _model(body, study.observed, "coords=coords")
    return paragraphs(opening_comment(study), [PREAMBLE], setup, [model])


def _priors(study: Regression) -> list[str]:
    lines = _variable("intercept", linear_prior(study, "intercept"))
    lines += _variable("effect", linear_prior(study, study.treatment))
    for name, terms in list(predictors(study).items())[1:]:
        lines += _slope(name, terms[0], linear_prior(study, terms[0].name))
    if ratio := RATIOS.get(study.family.name):
        lines.append(f'pm.Deterministic("{ratio}", pm.math.exp(effect))')
    if study.family.name == "count":
        lines += comment("The variance is mean + (overdispersion * mean)**2.")
    if spread := study.family.spread:
        lines += _variable(spread, study.priors[spread])
    for name, prior in cluster_sds(study).items():
        lines += _variable(f"{name}_sd", prior)
        lines.append(f'{name}_z = pm.Normal("{name}_z", mu=0, sigma=1, dims="{name}")')
    return lines


def _slope(name: str, term: Term, prior: Distribution) -> list[str]:
    """A covariate's Normal prior. The trace uses the author's name for it, if that is plain."""
    slope, label = name.replace("x", "b"), term.column if term.exchangeable else term.name
    shown = f'"b_{label}"' if re.fullmatch(r"\w+(\[\w+\])?", label) else f'"{slope}"'
    mu, sigma = code_number(prior.mean()), code_number(prior.std())
    if not term.exchangeable:
        return [_call(f"{slope} = pm.Normal", [shown, f"mu={mu}", f"sigma={sigma}"])]
    arguments = [shown, f"sigma={sigma} / 2**0.5", f'dims="{name}"']
    note = f"# The gap between any two levels is Normal(0, {sigma})."
    return [note, _call(f"{slope} = pm.ZeroSumNormal", arguments)]


def _linear_predictor(study: Regression) -> list[str]:
    (first, _), *covariates = predictors(study).items()
    lines = [f'linear = intercept + effect * centred(d["{first}"])']
    for name, terms in covariates:
        slope, x = name.replace("x", "b"), f'd["{name}"]'
        addend = f"centred({slope}[{x}])" if terms[0].exchangeable else f"{slope} * centred({x})"
        lines.append(f"linear += {addend}")
    lines += [f'linear += {name}_sd * {name}_z[d["{name}"]]' for name in cluster_sds(study)]
    if study.exposure is not None:
        lines.append('linear += np.log(d["exposure"])')
    return lines


def _variable(name: str, prior: Distribution) -> list[str]:
    """Lines that give ``name`` its prior."""
    if isinstance(prior, Discrete) and is_short_table(prior):
        return _table(name, prior)
    stated, changes = written(prior), list[str]()
    for change in reversed(stated.changes):
        inner = change.inner_name.format(name)
        value = _formula(change.outward).format(inner)
        changes.insert(0, _call(f"{name} = pm.Deterministic", [f'"{name}"', value]))
        name = inner
    family, arguments = _distribution(stated)
    innermost = _call(f"{name} = pm.{family}", [f'"{name}"', *arguments])
    return [*comment(stated.note), innermost, *changes]


def _distribution(stated: Written) -> tuple[str, list[str]]:
    families = [part.pymc.removesuffix(")").split("(") for part in stated.parts]
    if len(families) == 1:
        return families[0][0], families[0][1].split(", ")
    arguments = [
        _list("w=", (code_number(part.weight) for part in stated.parts)),
        _list("comp_dists=", (f"pm.{name}.dist({given})" for name, given in families)),
    ]
    # PyMC finds the bounds by itself only when the parts are alike.
    supports = [part.source.support() for part in stated.parts]
    alike = len({name for name, _ in families}) == len(set(supports)) == 1
    if not alike and set(supports) != {LINE}:
        bounds = [code_number(x) if math.isfinite(x) else "None" for x in stated.inner_support()]
        interval = f"pm.distributions.transforms.Interval({', '.join(bounds)})"
        arguments.append(f"default_transform={None if bounds == ['None'] * 2 else interval}")
    return "Mixture", arguments


def _table(name: str, prior: Discrete) -> list[str]:
    kept = prior.probabilities > 1e-15
    values = textwrap.fill(", ".join(map(repr, prior.values[kept].tolist())))
    chances = textwrap.fill(", ".join(map(code_number, prior.probabilities[kept])))
    return [
        _call(f"{name}_values = pm.math.constant", [_list("", [values])]),
        _call(f"{name}_index = pm.Categorical", [f'"{name}_index"', _list("p=", [chances])]),
        _call(f"{name} = pm.Deterministic", [f'"{name}"', f"{name}_values[{name}_index]"]),
    ]


def _formula(text: str) -> str:
    return renamed(text, {"exp": "pm.math.exp", "log": "pm.math.log"})


def _call(function: str, arguments: Iterable[str]) -> str:
    return bracketed(f"{function}(", arguments, ")", indent=4)


def _list(opening: str, items: Iterable[str]) -> str:
    return bracketed(f"{opening}[", items, "]", indent=4)
