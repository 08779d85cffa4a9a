"""A study's model as a brms program. A prior that Stan has no name for becomes a Stan function."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from coursekit.core.distribution import Distribution
from coursekit.core.families import Normal, TruncatedNormal
from coursekit.core.quadrature import LINE
from coursekit.report.code.model import (
    RATIOS,
    Reading,
    Summaries,
    cluster_sds,
    linear_prior,
    opening_comment,
    predictors,
)
from coursekit.report.code.priors import Part, Written, is_short_table, written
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

# For each kind of reading: the column that holds its size, its formula, and its family.
READINGS = {
    "normal": ("se", "y | se(se) ~ {}", "gaussian()"),
    "binomial": ("n", "y | trials(n) ~ {}", 'binomial("identity")'),
    "poisson": ("exposure", "y ~ {}", 'poisson("identity")'),
}
FAMILIES = {
    "normal": "gaussian()",
    "binary": 'bernoulli("logit")',
    "count": 'negbinomial("log", link_shape = "identity")',
}
EQUAL_GAPS = """\
# With these contrasts, the gap between any two levels has the coefficients' prior.
equal_gaps <- function(k) {
  helmert <- scale(contr.helmert(k)) / sqrt(2 * (k - 1))
  matrix(helmert, k, dimnames = list(NULL, paste0("_", 2:k)))
}"""


def brms(model: Summaries | Regression | None, rows_file: str) -> str:
    """Code that leaves the model in ``fit``, and the main quantities in ``draws``."""
    if model is None:
        return NO_MODEL
    if any(map(is_short_table, model.priors.values())):
        return "# No code is given: Stan has no discrete parameters. The PyMC code has the model."
    return _regression(model, rows_file) if isinstance(model, Regression) else _summaries(model)


class BrmsPrior(NamedTuple):
    name: str
    prior: Distribution
    where: list[str]  # the arguments by which set_prior finds it
    column: str = ""  # of its draws, if it is one of the main quantities
    vector: bool = False  # whether brms declares it as a vector, of one element


def _non_linear(name: str, prior: Distribution) -> BrmsPrior:
    """A parameter that has a formula to itself."""
    return BrmsPrior(name, prior, [f'nlpar = "{name}"'], f"b_{name}_Intercept", vector=True)


def _fit(
    family: str, parameters: list[BrmsPrior], derived: Mapping[str, str], observed: bool
) -> str:
    calls, functions, notes = [], [], []
    for name, prior, where, _, vector in parameters:
        stated = written(prior)
        density = stated.parts[0].stan
        if len(stated.parts) > 1 or stated.changes or stated.note:
            density = f"{name}_prior()"
            notes += comment(stated.note)
            functions.append(_function(f"{name}_prior", stated, vector))
        calls.append(_call("set_prior", [f'"{density}"', *where, *_bounds(prior)]))
    arguments = ["formula", "data = d", f"family = {family}", "prior = priors"]
    listing = [_call("priors <- c", calls)]
    if functions:
        opening = 'densities <- stanvar(block = "functions", scode = "'
        listing = [*notes, opening, *indented(functions, 2), '")', *listing]
        # To normalise a bounded prior, brms would want its CDF too.
        arguments += ["stanvars = densities", "normalize = FALSE"]
    if not observed:
        arguments.append('sample_prior = "only"')
    draws = {each.name: each.column for each in parameters if each.column}
    draws |= {name: renamed(text, draws) for name, text in derived.items()}
    table = _call("data.frame", (f"{name} = {source}" for name, source in draws.items()))
    results = [_call("draws <- with", ["as_draws_df(fit)", table]), "posterior_summary(draws)"]
    return paragraphs(listing, [_call("fit <- brm", arguments), *results])


def _summaries(model: Summaries) -> str:
    unknowns = " + ".join(model.priors)
    readings = model.readings or [Reading("normal", unknowns, None, 1)]
    size, template, family = READINGS[readings[0].family]
    table = {"y": [each.value or 0 for each in readings], size: [each.size for each in readings]}
    expected = readings[0].expected
    if len(readings) > 1:
        rows = range(1, len(readings) + 1)
        table |= {f"row{row}": [int(row == other) for other in rows] for row in rows}
        expected = " +\n  ".join(times(f"row{n}", r.expected) for n, r in enumerate(readings, 1))
    if size == "exposure":
        expected = times(size, expected)
    cells = [_call(f"{name} = c", map(code_number, values)) for name, values in table.items()]
    setup = [] if model.observed else comment("There are no data yet: y only holds their place.")
    setup.append(_call("d <- data.frame", cells))
    formulas = [template.format(expected), f"{unknowns} ~ 1"]
    setup.append(_call("formula <- bf", [*formulas, "nl = TRUE"]))
    parameters = [_non_linear(name, prior) for name, prior in model.priors.items()]
    fit = _fit(family, parameters, model.derived, model.observed)
    return paragraphs(["library(brms)"], setup, [fit])


def _regression(study: Regression, rows_file: str) -> str:
    # R reads JSON's escapes.
    setup = ["library(brms)\n", f"d <- read.csv({json.dumps(rows_file, ensure_ascii=False)})"]
    if not study.observed:
        setup.append("d$y <- 0  # There are no outcomes yet: this holds their place.")
    if factors := [name for name, terms in predictors(study).items() if terms[0].exchangeable]:
        setup.append(EQUAL_GAPS)
        setup += [f"d${x} <- factor(d${x})" for x in factors]
        setup += [f"contrasts(d${x}) <- equal_gaps(nlevels(d${x}))" for x in factors]
    bounded = linear_prior(study, study.treatment).support() != LINE
    family, parameters = study.family.name, list(_parameters(study, bounded))
    derived = {RATIOS[family]: "exp(effect)"} if family in RATIOS else {}
    fit = _fit(FAMILIES[family], parameters, derived, study.observed)
    return paragraphs(opening_comment(study), setup, _formula(study, bounded), [fit])


def _formula(study: Regression, bounded: bool) -> list[str]:
    first, *others = predictors(study)
    if study.exposure is not None:
        others.append("offset(log(exposure))")
    others += [f"(1 | {name})" for name in cluster_sds(study)]
    lines = []
    if bounded:
        lines += comment("brms can bound the effect only if it has a formula to itself.")
        lines.append(f"d$centred <- d${first} - mean(d${first})")
        pieces = [
            "bf(y ~ base + effect * centred, effect ~ 1, nl = TRUE)",
            f"lf(base ~ {' + '.join(others) or 1}, center = TRUE)",
        ]
    else:
        pieces = [f"bf(y ~ {' + '.join([first, *others])})"]
    if study.family.name == "count":
        lines += comment("The variance is mean + (overdispersion * mean)^2.")
        pieces += ["nlf(shape ~ 1 / overdispersion^2)", "lf(overdispersion ~ 1)"]
    return [*lines, "formula <- " + " +\n  ".join(pieces)]


def _parameters(study: Regression, bounded: bool) -> Iterator[BrmsPrior]:
    (first, _), *covariates = predictors(study).items()
    intercept, effect = linear_prior(study, "intercept"), linear_prior(study, study.treatment)
    base = ['nlpar = "base"'] if bounded else []
    if bounded:
        yield BrmsPrior("intercept", intercept, ['class = "Intercept"', *base], "Intercept_base")
        yield _non_linear("effect", effect)
    else:
        yield BrmsPrior("intercept", intercept, ['class = "Intercept"'], "Intercept")
        yield BrmsPrior("effect", effect, [f'coef = "{first}"'], f"b_{first}")
    for name, terms in covariates:
        coef = f'paste0("{name}_", 2:{len(terms) + 1})' if terms[0].exchangeable else f'"{name}"'
        yield BrmsPrior(name, linear_prior(study, terms[0].name), [f"coef = {coef}", *base])
    if study.family.spread == "overdispersion":
        yield _non_linear("overdispersion", study.priors["overdispersion"])
    elif study.family.spread == "sigma":
        yield BrmsPrior("sigma", study.priors["sigma"], ['class = "sigma"'], "sigma")
    for name, prior in cluster_sds(study).items():
        where = ['class = "sd"', f'group = "{name}"', *base]
        column = f"sd_{name}__{'base_' if bounded else ''}Intercept"
        yield BrmsPrior(f"{name}_sd", prior, where, column, vector=True)


def _bounds(prior: Distribution) -> list[str]:
    found = []
    for side, bound in zip(("lb", "ub"), prior.support(), strict=True):
        if math.isfinite(bound):
            # R would drop the ".0" that keeps Stan from reading a large bound as an integer.
            text = code_number(bound)
            found.append(f'{side} = "{text}"' if abs(bound) >= 1e9 else f"{side} = {text}")
    return found


def _function(name: str, stated: Written, vector: bool) -> str:
    """The log density, up to a constant."""
    body = ["real x = b[1];"] if vector else []
    x, slopes = "x", ""
    for change in reversed(stated.changes):
        inner = change.inner_name.format(x)
        body.append(f"real {inner} = {change.inward.format(x)};")
        x, slopes = inner, slopes + change.log_slope.format(x)
    if len(stated.parts) == 1:
        body.append(f"return {_lpdf(stated.parts[0], x)}{slopes};")
    else:
        terms = ",\n".join(_term(part, x, stated.inner_support()) for part in stated.parts)
        if any(map(_for_the_cut, stated.parts)):
            body.append("// A constant after a density makes up for what its bounds cut off.")
        body += ["return log_sum_exp({", *indented([terms], 2), f"}}){slopes};"]
    argument = "vector b" if vector else "real x"
    return "\n".join([f"real {name}_lpdf({argument}) {{", *indented(body, 2), "}"])


def _lpdf(part: Part, x: str) -> str:
    family, arguments = part.stan.split("(", 1)
    return f"{family}_lpdf({x} | {arguments}"


def _term(part: Part, x: str, support: tuple[float, float]) -> str:
    term = f"log({code_number(part.weight)}) + {_lpdf(part, x)}{_for_the_cut(part)}"
    outside = [
        f"{x} {sign} {code_number(own)}"
        for sign, own, whole in zip("<>", part.source.support(), support, strict=True)
        if own != whole
    ]
    return f"{' || '.join(outside)} ? negative_infinity() : {term}" if outside else term


def _for_the_cut(part: Part) -> str:
    """Stan's spelling ignores bounds. In a mixture, what they cut off must be made up."""
    source = part.source
    if isinstance(source, TruncatedNormal):
        x = source.mode()
        return f" + {code_number(source.logpdf(x) - Normal(source.mu, source.sigma).logpdf(x))}"
    is_half = part.pymc.startswith("Half")
    return " + log(2)" if is_half else ""


def _call(function: str, arguments: Iterable[str]) -> str:
    return bracketed(f"{function}(", arguments, ")", indent=2)
