"""Time coursekit beside the best peer at each job, and require that their answers agree.

uv run --project benchmarks/environment benchmarks/peers.py [--seed N] [WORD ...]

Every job's inputs are simulated from the seed, so that none can be tuned to. With words, only the
jobs whose titles contain one are run.
"""

import argparse
import logging
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import nutpie
import pandas as pd
import preliz
import pymc as pm
from scipy.special import expit
from timing import readable, seconds

import coursekit as ck

DRAWS = {"draws": 1000, "chains": 4}


def learners(rng, rows=261):
    """A simulated trial of the same size and shape as the course's."""
    treated, baseline, ses = (
        rng.integers(0, 2, rows),
        rng.normal(55, 12, rows),
        rng.normal(size=rows),
    )
    score = 25 + rng.uniform(4, 8) * treated + 0.6 * baseline + 2 * ses + rng.normal(0, 7, rows)
    return pd.DataFrame(
        {
            "intervention": treated,
            "baseline_score": baseline,
            "ses_index": ses,
            "endline_score": score,
        }
    )


def our_study(table):
    return ck.Regression(
        table,
        outcome="endline_score",
        treatment="intervention",
        effect=ck.Normal(0, 10),
        covariates={"baseline_score": ck.Normal(0.6, 0.2), "ses_index": ck.Normal(0, 4)},
        intercept=ck.Normal(60, 15),
        sigma=ck.Exponential(rate=1),
    )


def their_study(table, centre=0, sd=10):
    x = table[["intervention", "baseline_score", "ses_index"]]
    with pm.Model() as model:
        slopes = pm.Normal("slopes", [centre, 0.6, 0], [sd, 0.2, 4])
        mean = pm.Normal("intercept", 60, 15) + pm.math.dot((x - x.mean()).to_numpy(), slopes)
        pm.Normal("y", mean, pm.Exponential("sigma", 1), observed=table.endline_score)
    return model


def summary(draws):
    draws = np.ravel(draws)
    return [draws.mean(), draws.std(), *np.quantile(draws, [0.025, 0.975])]


def sampled(compiled):
    return nutpie.sample(compiled, **DRAWS, seed=1, progress_bar=False).posterior


def posterior(rng):
    table = learners(rng)
    compiled = nutpie.compile_pymc_model(their_study(table))

    def ours():
        effect = our_study(table).posterior("intervention")
        return [effect.mean(), effect.std(), *effect.interval()]

    return "nutpie, compiled", ours, lambda: summary(sampled(compiled)["slopes"][..., 0])


def three_priors(rng):
    table = learners(rng)
    positions = {
        "wide": (0, rng.uniform(8, 12)),
        "cautious": (0, rng.uniform(2, 4)),
        "promising": (rng.uniform(3, 5), rng.uniform(2, 4)),
    }

    def ours():
        priors = {name: ck.Normal(*pair) for name, pair in positions.items()}
        return ck.compare(priors, our_study(table).evidence(), threshold=3)["mean"]

    def theirs():
        quiet = {"progressbar": False, "compute_convergence_checks": False, "cores": 2}
        models = (their_study(table, *pair) for pair in positions.values())
        fits = (pm.sample(**DRAWS, model=model, **quiet) for model in models)
        return [float(fit.posterior["slopes"][..., 0].mean()) for fit in fits]

    return "PyMC", ours, theirs


def prior_predictive(rng):
    table = learners(rng)
    study, model = our_study(table), their_study(table)

    def theirs():
        return pm.sample_prior_predictive(1000, model).prior_predictive["y"].to_numpy()[0]

    return "PyMC", lambda: study.simulate(1000)[:, 0].mean(), lambda: theirs()[:, 0].mean()


def maximum_entropy(family, lows, factors, rng):
    """Five intervals, each with its low end and the ratio of its ends drawn from these ranges."""
    starts = rng.uniform(*lows, 5)
    beliefs = list(
        zip(starts, starts * rng.uniform(*factors, 5), rng.uniform(0.8, 0.95, 5), strict=True)
    )

    def ours():
        fit = partial(ck.from_interval, getattr(ck, family), method="maxent")
        return [fit(low, high, mass=mass).std() for low, high, mass in beliefs]

    def theirs():
        return [
            preliz.maxent(getattr(preliz, family)(), *each, plot=False).std() for each in beliefs
        ]

    return "PreliZ", ours, theirs


def meta_analysis(small_count, rng):
    """Eight arms of 20 to 140 patients. The smallest is given the small count."""
    patients = np.sort(rng.integers(20, 141, 8))
    responders = rng.binomial(patients, expit(rng.normal(rng.uniform(-1.5, -0.5), 0.35, 8)))
    responders[0] = small_count
    with pm.Model() as model:
        logits = pm.Normal("mean", 0, 2) + pm.HalfNormal("sd", 1) * pm.Normal("z", shape=9)
        pm.Binomial("y", patients, logit_p=logits[:8], observed=responders)
        pm.Deterministic("next", pm.math.invlogit(logits[8]))
    compiled = nutpie.compile_pymc_model(model)

    def ours():
        arms = list(map(ck.Successes, responders.tolist(), patients.tolist()))
        prior = ck.meta_analytic_prior(arms, mean=ck.Normal(0, 2), between_sd=ck.HalfNormal(1))
        ck.prior_sample_size(prior, method="elir")
        return [prior.mean(), prior.std(), *prior.interval()]

    # Draws have no ELIR until a mixture is fitted to them. The peer is spared that step.
    return "nutpie, compiled", ours, lambda: summary(sampled(compiled)["next"])


def new_process(rng):
    folder = tempfile.TemporaryDirectory()
    learners(rng).to_csv(Path(folder.name) / "learners.csv", index=False)
    ours = """import coursekit as ck
print(ck.Regression(ck.read_table("learners.csv"), outcome="endline_score",
    treatment="intervention", effect=ck.Normal(0, 10), intercept=ck.Normal(60, 15),
    sigma=ck.Exponential(rate=1)).posterior("intervention").mean())"""
    theirs = """import pandas as pd, pymc as pm
d = pd.read_csv("learners.csv")
with pm.Model():
    x = (d.intervention - d.intervention.mean()).to_numpy()
    mean = pm.Normal("a", 60, 15) + pm.Normal("b", 0, 10) * x
    pm.Normal("y", mean, pm.Exponential("sigma", 1), observed=d.endline_score)
    print(float(pm.sample(chains=4, cores=2, progressbar=False).posterior["b"].mean()))"""

    def run(code):
        command = [sys.executable, "-c", code]
        done = subprocess.run(command, cwd=folder.name, capture_output=True, check=True)
        return float(done.stdout)

    return "PyMC", lambda: run(ours), lambda: run(theirs)


JOBS = {
    "Posterior of the effect, from the table": posterior,
    "Table of three priors": three_priors,
    "1,000 prior predictive studies": prior_predictive,
    "Maximum-entropy Beta": partial(maximum_entropy, "Beta", (0.05, 0.3), (1.5, 3)),
    "Maximum-entropy Gamma": partial(maximum_entropy, "Gamma", (0.5, 50), (2, 20)),
    "Meta-analytic prior and ELIR, one count of 4": partial(meta_analysis, 4),
    "Meta-analytic prior and ELIR, one count of 0": partial(meta_analysis, 0),
    "New process to first posterior": new_process,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.getLogger("pymc").setLevel(logging.ERROR)
    print("| Job | coursekit | Peer | Times faster |\n|---|--:|---|--:|")
    for title, job in JOBS.items():
        if not any(word in title for word in options.words):
            continue
        peer, ours, theirs = job(np.random.default_rng(options.seed))
        # The timed run's 4,000 draws can miss a tail quantile by more than this allows.
        with patch.dict(DRAWS, draws=10_000):
            np.testing.assert_allclose(ours(), theirs(), rtol=0.15, err_msg=title)
        us = seconds(ours, 7 if job is new_process else 51)
        them = seconds(theirs, 3 if job in (three_priors, new_process) else 15)
        print(f"| {title} | {readable(us)} | {peer}: {readable(them)} | {them / us:,.0f} |")
