"""Swapping the arms, mirroring the claim, renaming levels and changing units change no answer.

Each law is put to whole reports, for every kind of study: to every prior that a report tries.
"""

import numpy as np
import pytest
from pytest import approx

import coursekit as ck
from tests.report.test_snapshots import simulated_table

S, TABLE = ck.Successes, simulated_table()


def E(events, exposure):
    return ck.Events(events, exposure=exposure)


def claim(sign, threshold):
    return {"threshold": threshold, "claim": "above" if sign > 0 else "below"}


def arms(sign, first, second):
    return dict(zip(["treated", "control"][::sign], [first, second], strict=True))


def ratio(sign):
    return {"prior": ck.LogNormal(0.1 * sign, 0.7), **claim(sign, 1.2**sign)}


def counted(sign, count):
    return count if sign > 0 else S(count.failures, count.trials)


def beta(sign, a, b):
    return ck.Beta(*[a, b][::sign])


def regression(sign, unit, **model):
    """The sites' alphabetical order is turned round too."""
    regions = np.array(["east", "north", "west"][::sign])[TABLE.index % 7 % 3]
    table = TABLE.assign(score=TABLE.score * unit, weeks=TABLE.weeks * unit, region=regions)
    return ck.Regression(table, treatment="arm", **arms(sign, "new", "usual"), **model)


def linear(sign, unit):
    study = regression(
        sign,
        unit,
        outcome="score",
        effect=ck.Normal(sign * unit, 5 * unit),
        covariates={"region": ck.Normal(0, unit)},
        intercept=ck.Normal(50 * unit, 10 * unit),
        sigma=ck.HalfNormal(10 * unit),
        cluster="site",
        cluster_sd=ck.HalfNormal(4 * unit),
    )
    return study, claim(sign, 2 * sign * unit)


def multiplied(sign, unit, **model):
    priors = {"effect": ck.LogNormal(0, 0.7), "covariates": {"region": ck.LogNormal(0, 0.2)}}
    return regression(sign, unit, **priors, **model), claim(-sign, 0.9**sign)


# Each takes a sign, which is -1 for the mirror image, and a unit.
STUDIES = {
    "estimate": lambda sign, unit: (
        ck.Estimate(4 * sign * unit, se=1.5 * unit),
        {"prior": ck.StudentT(3, sign * unit, 3 * unit), **claim(sign, sign * unit)},
    ),
    "ratio": lambda sign, _: (
        ck.Ratio(2.0**sign, interval=sorted(np.array([1.0, 4.0]) ** sign), kind="odds"),
        ratio(sign),
    ),
    "one arm": lambda sign, _: (
        counted(sign, S(9, 30)),
        {"prior": beta(sign, 2, 8), **claim(sign, 0.5 - 0.35 * sign)},
    ),
    "events": lambda _, unit: (
        E(9, 30 * unit),
        {"prior": ck.Gamma(2, rate=10 * unit), "threshold": 0.15 / unit},
    ),
    "rare events": lambda sign, _: (ck.TwoArms(**arms(sign, S(7, 900), S(0, 300))), ratio(sign)),
    "risk ratio": lambda sign, _: (
        ck.TwoArms(**arms(sign, S(40, 90), S(6, 30)), kind="risk"),
        {**ratio(sign), "hoped_for": 2.0**sign},
    ),
    "correlation": lambda sign, _: (
        ck.Correlation(0.42 * sign, pairs=25),
        {
            "prior": ck.Beta(*[3, 2][::sign], lower=-1, upper=1),
            "hoped_for": 0.5 * sign,
            **claim(sign, 0.1 * sign),
        },
    ),
    "failures": lambda sign, _: (
        ck.TwoArms(treated=counted(sign, S(9, 60)), control=counted(sign, S(1, 20))),
        ratio(sign),
    ),
    "two rates": lambda sign, unit: (
        ck.TwoArms(**arms(sign, E(9, 90 * unit), E(1, 30 * unit))),
        ratio(sign),
    ),
    "risk difference": lambda sign, _: (
        arms(sign, S(12, 90), S(1, 30)),
        {"prior": arms(sign, ck.Beta(1, 3), ck.Beta(2, 12)), **claim(sign, 0.01 * sign)},
    ),
    "draws": lambda sign, unit: (
        ck.Draws(sign * unit * ck.Normal(4, 1).rvs((4, 2000), 1), prior=ck.Normal(0, 10 * unit)),
        {"prior": ck.Normal(0, 4 * unit), **claim(sign, 2 * sign * unit)},
    ),
    "linear": linear,
    "binary": lambda sign, unit: multiplied(
        sign, unit, family="binary", outcome="fell", event="yes", intercept=ck.LogNormal(0, 1.5)
    ),
    "count": lambda sign, unit: multiplied(
        sign,
        unit,
        family="count",
        outcome="visits",
        exposure="weeks",
        intercept=ck.LogNormal(-1 - np.log(unit), 1),
        overdispersion=ck.HalfNormal(1),
    ),
    "plan, one arm": lambda sign, _: (
        ck.Design(beta(sign, 2, 1), trials=30, certainty=0.9, **claim(sign, 0.5 + 0.2 * sign)),
        {"power_at": 0.5 + 0.4 * sign},
    ),
    "plan, two arms": lambda sign, _: (
        ck.Design(
            arms(sign, ck.Beta(1, 1), ck.Beta(4, 12)),
            trials=arms(sign, 30, 10),
            certainty=0.9,
            **claim(sign, 0),
        ),
        {"power_at": arms(sign, 0.6, 0.25)},
    ),
    "plan, a difference": lambda sign, unit: (
        ck.Design(
            ck.Normal(sign * unit, 3 * unit),
            trials=200,
            sd=14 * unit,
            certainty=0.9,
            **claim(sign, sign * unit),
        ),
        {"power_at": 4 * sign * unit},
    ),
    "plan, a ratio": lambda sign, _: (
        ck.Design(ratio(sign)["prior"], trials=200, log_sd=4, certainty=0.9, **claim(sign, 1)),
        {"power_at": 2.0**sign},
    ),
}


def answers(study, options):
    report = ck.justify(study, **options)
    found = report._found
    numbers = [result.chance for result in found.results]
    numbers += [
        r.study.prior._chance(found.rule.claim, found.rule.threshold) for r in found.results
    ]
    numbers += sorted(conflict.p_value / 2 for conflict in found.conflicts.values())
    if found.protocol:
        numbers += [found.protocol.worst.chance, found.protocol.power]
    return list(report.checks.Status), numbers


@pytest.mark.parametrize("sign, unit", [(-1, 1), (1, 1000)], ids=["mirrored", "in other units"])
@pytest.mark.parametrize("kind", STUDIES)
def test_the_report_is_the_same(kind, sign, unit):
    statuses, numbers = answers(*STUDIES[kind](1, 1))
    other_statuses, other_numbers = answers(*STUDIES[kind](sign, unit))
    assert other_statuses == statuses
    assert other_numbers == approx(numbers, abs=0.003)


@pytest.mark.parametrize("count", [S, E])
def test_pooling_is_the_same_with_the_arms_swapped(count):
    def pooled(sign):
        rows = [(2, 350, 0, 170), (0, 390, 0, 200), (5, 770, 1, 180), (15, 2600, 9, 2600)]
        trials = [ck.TwoArms(**arms(sign, count(k, n), count(j, m))) for k, n, j, m in rows]
        priors = {"mean": ck.LogNormal(0, 1), "between_sd": ck.HalfNormal(0.25)}
        return ck.meta_analytic_prior(trials, **priors).ppf([0.025, 0.5, 0.975])

    assert pooled(1) == approx(1 / pooled(-1)[::-1], rel=1e-4)
