"""Time every public computation on a small and a large input, then pooling and whole studies.

uv run benchmarks/functions.py
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from timing import readable, seconds

import coursekit as ck


def table(rows, covariates, schools):
    rng = np.random.default_rng(rows)
    x, school = rng.normal(size=(rows, covariates)), rng.integers(schools, size=rows)
    y = 50 + 2 * (school % 2) + x.sum(axis=1) + rng.normal(0, 3, schools)[school]
    data = pd.DataFrame(x.round(3)).add_prefix("x")
    return data.assign(school=school, arm=school % 2, y=rng.normal(y, 7).round(1))


def study(data):
    slopes = {name: ck.Normal(0, 2) for name in data if name.startswith("x")}
    priors = {"effect": ck.Normal(0, 5), "intercept": ck.Normal(50, 10), "sigma": ck.HalfNormal(10)}
    groups = {"cluster": "school", "cluster_sd": ck.HalfNormal(5)}
    return ck.Regression(data, outcome="y", treatment="arm", covariates=slopes, **priors, **groups)


def tasks(n, arms, data):
    counts, bent = ck.Successes(n // 3, n), ck.TruncatedNormal(0.4, 0.1, lower=0, upper=1)
    old = [ck.Successes(10 + k % 17, 60 + k) for k in range(arms)]
    spread = {"mean": ck.Normal(0, 2), "between_sd": ck.HalfNormal(0.7)}
    borrowed, fitted = ck.meta_analytic_prior(old, **spread), study(data)
    quantiles = {q: 5 + 9 * q**2 for q in np.linspace(0.05, 0.95, arms)}
    rule = {"threshold": 0.3, "certainty": 0.9}
    two_arms = {"treated": counts, "control": ck.Successes(n // 4, n)}

    def plan():
        return ck.Design(borrowed, trials=n, **rule)

    trial = ck.TwoArms(**two_arms)
    values = ck.Normal(4, 1).rvs((4, min(30 * n, 50_000)), 1)
    passed = data.assign(y=data.y > 50).iloc[:, -5:]
    ratios = {"effect": ck.LogNormal(0, 1), "intercept": ck.LogNormal(0, 1.5)}

    def logistic(**groups):
        return ck.Regression(
            passed, family="binary", outcome="y", treatment="arm", **ratios, **groups
        )

    def clustered():
        return logistic(cluster="school", cluster_sd=ck.HalfNormal(1))

    def draws():
        return ck.Draws(values, prior=ck.Normal(0, 10))

    return {
        "update": lambda: ck.update(bent, counts).interval(),
        "from_quantiles": lambda: ck.from_quantiles(ck.Gamma, quantiles),
        "prior_sample_size, ELIR": lambda: ck.prior_sample_size(borrowed, method="elir"),
        "conflict": lambda: ck.conflict(borrowed, counts),
        "power_scaling": lambda: ck.power_scaling(bent, counts),
        "tipping_point": lambda: ck.tipping_point(
            lambda mu: ck.Normal(mu, 1), fitted.evidence(), between=(-999, 99), **rule
        ),
        "probability_greater": lambda: ck.probability_greater(borrowed, counts.normalised()),
        "power_prior, normalised": lambda: ck.power_prior(
            ck.Beta(1, 1), counts, weight=ck.Beta(1, 1)
        ),
        "meta_analytic_prior": lambda: ck.meta_analytic_prior(old, **spread),
        "Design.assurance": lambda: plan().assurance(bent),
        "Design.smallest_trials": lambda: plan().smallest_trials(rate=0.4, power=0.8),
        "Regression, clustered": lambda: study(data).posterior("arm").interval(),
        "Regression, a covariate": lambda: fitted.posterior("x0").interval(),
        "Regression.replicate": lambda: fitted.replicate(500),
        "TwoArms, to the ratio": lambda: ck.update(
            ratios["effect"], ck.TwoArms(**two_arms)
        ).median(),
        "Draws, to another prior": lambda: ck.update(ck.Normal(0, 3), draws()).median(),
        "bayes_factor": lambda: ck.bayes_factor(ratios["effect"], trial),
        "power_prior, on a regression": lambda: ck.power_prior(
            ck.Normal(0, 5), study(data).evidence(), weight=ck.Beta(1, 1)
        ),
        "Regression, binary": lambda: logistic().posterior("arm").interval(),
        "Regression, binary, clustered": lambda: clustered().posterior("arm").interval(),
        "justify, TwoArms": lambda: ck.justify(trial, prior=ratios["effect"], threshold=1),
        "justify, draws": lambda: ck.justify(draws(), prior=ck.Normal(0, 3), threshold=3),
        "justify, a plan": lambda: ck.justify(plan()),
        "justify, binary, clustered": lambda: ck.justify(clustered(), threshold=1),
        "justify, separate arms": lambda: ck.justify(two_arms, prior=ck.Beta(1, 1), threshold=0),
        "justify, regression": lambda: ck.justify(study(data), threshold=1),
    }


def pooling(kind, risk, patients):
    """From the counts of 100 two-arm trials to an interval for the next trial's ratio."""
    rng = np.random.default_rng(patients)
    sizes = rng.integers(patients // 2, 2 * patients, (100, 2))
    control = risk * rng.uniform(0.6, 1.4, 100)
    counts = rng.binomial(sizes, np.c_[control * rng.lognormal(-0.2, 0.2, 100), control])
    priors = {"mean": ck.LogNormal(0, 1), "between_sd": ck.HalfNormal(0.5)}

    def arm(count, size):
        return ck.Events(count, exposure=size) if kind == "rate" else ck.Successes(count, size)

    def task():
        pairs = (map(arm, *trial) for trial in zip(counts, sizes, strict=True))
        trials = [ck.TwoArms(treated=first, control=second, kind=kind) for first, second in pairs]
        return ck.meta_analytic_prior(trials, **priors).interval()

    return task


def whole_study(path):
    """From the file to all three reports, in a process of its own so that its memory shows."""
    start = time.perf_counter()
    report = ck.justify(study(ck.read_table(path)), threshold=1)
    for ending in (".html", ".docx", ".md"):
        report.save(path.with_suffix(ending))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts in KB
    print(f"| {readable(time.perf_counter() - start)} | {peak:.0f} MB |")


def main():
    small, large = tasks(30, 4, table(200, 2, 10)), tasks(10**6, 200, table(20_000, 20, 500))
    print("| Function | Small | Large |\n|---|--:|--:|")
    for name in small:
        print(f"| {name} |", *(f"{readable(seconds(each[name], 3))} |" for each in (small, large)))
    print("\n| 100 trials: risk, patients an arm | Odds | Risk | Rate |\n|---|--:|--:|--:|")
    for risk, patients in [(0.3, 20), (0.3, 10**6), (0.005, 200), (1e-5, 10**6)]:
        times = (seconds(pooling(kind, risk, patients), 3) for kind in ("odds", "risk", "rate"))
        print(f"| {risk:g}, {patients:,} |", *(f"{readable(each)} |" for each in times))
    print("\n| Rows | Time | Peak memory |\n|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for rows in (20_000, 200_000):
            table(rows, 20, 500).to_csv(path := Path(folder, "study.csv"), index=False)
            print(f"| {rows:,} ", end="", flush=True)
            subprocess.run([sys.executable, __file__, path], check=True)


if __name__ == "__main__":
    whole_study(Path(sys.argv[1])) if sys.argv[1:] else main()
