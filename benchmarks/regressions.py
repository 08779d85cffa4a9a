"""Time ``ck.Regression`` beside compiled nutpie, and require that their answers agree.

uv run --project benchmarks/environment benchmarks/regressions.py [seed]

Every table but STAR is simulated from the seed. The last table has the jobs with no peer.
"""

import sys
import warnings
from functools import partial

import numpy as np
import nutpie
import pandas as pd
import regression_tables
from regression_accuracy import nested
from regression_models import in_pymc
from timing import readable, seconds

import coursekit as ck

SEED = int(sys.argv[1]) if len(sys.argv) > 1 else 1


simulated = partial(regression_tables.simulated, seed=SEED)


def sampled(compiled, name):
    trace = nutpie.sample(compiled, draws=1000, chains=4, seed=SEED, progress_bar=False)
    return np.quantile(trace.posterior[name], [0.025, 0.975])


def compared(title, ours, table, models):
    """``ours`` gives the effect's interval under each of these arguments for a regression."""
    compiled = [nutpie.compile_pymc_model(in_pymc(table, **each)) for each in models]

    def theirs():
        return [sampled(each, models[0]["treatment"]) for each in compiled]

    ends = ours() if models[0].get("family", "normal") == "normal" else np.log(ours())
    for mine, other in zip(ends, theirs(), strict=True):
        np.testing.assert_allclose(mine, other, atol=0.08 * np.ptp(mine), err_msg=title)
    us, them = seconds(ours, 11), seconds(theirs, 3)
    return f"| {title} | {readable(us)} | {readable(them)} | {them / us:,.0f} |"


def one_fit(title, table, arguments):
    def ours():
        return [ck.Regression(table, **arguments).posterior(arguments["treatment"]).interval()]

    return compared(title, ours, table, [arguments])


def sensitivity_table(title, table, arguments):
    """Our time is for all of ``justify``, so it has the checks and the tipping point too."""

    def results():
        return ck.justify(ck.Regression(table, **arguments))._found.results

    def refit(result):
        priors = result.study.study.priors
        changed = {name: priors[name] for name in arguments.keys() & priors.keys()}
        covariates = {name: priors[name] for name in arguments["covariates"]}
        return arguments | changed | {"effect": result.study.prior, "covariates": covariates}

    models = [refit(result) for result in results()]
    title = f"{title}, {len(models)} priors"
    return compared(title, lambda: [result.interval for result in results()], table, models)


def whole_report(table, arguments):
    threshold = 0 if arguments["family"] == "normal" else 1
    return ck.justify(ck.Regression(table, **arguments), threshold=threshold)._repr_html_()


def alone():
    """Each job starts from the table, so that nothing is left over from the last run."""

    def evidence(family, clusters):
        table, arguments = simulated(family, clusters=clusters)
        return ck.Regression(table, **arguments).evidence()

    def power_prior(family, clusters):
        initial = ck.Normal(0, 10) if family == "normal" else ck.LogNormal(0, 2)
        return lambda: ck.power_prior(initial, evidence(family, clusters), weight=ck.Beta(1, 1))

    def tipping_point():
        found = evidence("normal", 25)
        rule = {"threshold": 0, "certainty": 0.9, "between": (-500, 500)}
        ck.tipping_point(lambda centre: ck.Normal(centre, 1), found, **rule)

    def report(family, clusters, **more):
        table, arguments = simulated(family, 3000 if more else 300, clusters)
        table["school"] = pd.Categorical(np.random.default_rng(SEED).integers(79, size=len(table)))
        arguments["covariates"] |= more
        return partial(whole_report, table, arguments)

    for family in ("normal", "binary"):
        yield f"Normalised power prior, {family}", power_prior(family, 0)
        yield f"Normalised power prior, {family}, 25 clusters", power_prior(family, 25)
    yield "Tipping point among priors up to 2,000 SEs away, 25 clusters", tipping_point
    yield "Report, 3,000 rows, a 79-level factor", report("normal", 0, school=ck.Normal(0, 1))
    yield "The same, in 200 clusters", report("normal", 200, school=ck.Normal(0, 1))
    for family in ("binary", "count"):
        yield f"Report, {family}, 25 clusters", report(family, 25)
    level = ck.LogNormal(0, 1)
    yield "Report, binary, 3,000 rows, a 79-level factor", report("binary", 0, school=level)
    yield "The same, in 200 clusters", report("binary", 200, school=level)
    for size in (600, 20, 30), (200, 0, 40), (20_000, 500, 20):
        title = "Report, {}, {:,} rows, {} clusters, {} covariates"
        for family in ("binary", "count"):
            yield title.format(family, *size), partial(whole_report, *simulated(family, *size))
    for covariates in (50, 190):
        table, arguments = simulated("normal", 5000, 300, covariates)
        arguments |= {"cluster": ["district", "site"], "cluster_sd": [ck.HalfNormal(1)] * 2}
        title = f"Report, 5,000 rows, 300 clusters in 30 districts, {covariates} covariates"
        yield title, partial(whole_report, table.assign(district=table.site // 10), arguments)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    jobs = [
        (f"{family}, 300 rows, {clusters} clusters", *simulated(family, clusters=clusters))
        for family in ("normal", "binary", "count")
        for clusters in (0, 25)
    ]
    print("| Table to interval | coursekit | nutpie | Times faster |\n|---|--:|--:|--:|")
    for job in [*jobs, next(nested())]:
        print(one_fit(*job), flush=True)
    print("\n| Sensitivity table | coursekit | nutpie | Times faster |\n|---|--:|--:|--:|")
    for job in jobs:
        print(sensitivity_table(*job), flush=True)
    print("\n| Job | Time |\n|---|--:|")
    for title, task in alone():
        print(f"| {title} | {readable(seconds(task, 1))} |", flush=True)
