"""A regression in PyMC, from the arguments of ``ck.Regression`` and none of its code.

It takes numeric covariates and arms coded 1 and 0. Ratios are sampled as their logs.
"""

import numpy as np
import pymc as pm

import coursekit as ck


def _coefficient(name, prior):
    if isinstance(prior, ck.Normal | ck.LogNormal):
        return pm.Normal(name, prior.mu, prior.sigma)
    if isinstance(line := prior.log() if prior.support()[0] == 0 else prior, ck.StudentT):
        return pm.StudentT(name, nu=line.nu, mu=line.mu, sigma=line.sigma)
    # Otherwise it is a Gamma prior on a ratio, which tries the path for priors of any shape.
    return pm.Deterministic(name, pm.math.log(pm.Gamma(f"{name} ratio", prior.shape, prior.rate)))


def _sd(name, prior):
    if isinstance(prior, ck.LogNormal):
        return pm.LogNormal(name, prior.mu, prior.sigma)
    return pm.HalfNormal(name, prior.sigma)


def in_pymc(table, *, outcome, treatment, effect, intercept, family="normal", **rest):
    slopes = {treatment: effect} | rest.get("covariates", {})
    x = table[list(slopes)].to_numpy(dtype=float)
    y = table[outcome].to_numpy()
    levels, sds = rest.get("cluster", []), rest.get("cluster_sd", [])
    if isinstance(levels, str):
        levels, sds = [levels], [sds]
    with pm.Model() as model:
        coefficients = pm.math.stack([_coefficient(*pair) for pair in slopes.items()])
        line = _coefficient("intercept", intercept) + pm.math.dot(x - x.mean(axis=0), coefficients)
        for depth, (level, prior) in enumerate(zip(levels, sds, strict=True)):
            codes = table.groupby(levels[: depth + 1]).ngroup().to_numpy()
            sd = _sd("cluster_sd" if len(levels) == 1 else f"cluster_sd[{level}]", prior)
            line += sd * pm.Normal(f"z {level}", shape=len(set(codes)))[codes]
        if family == "normal":
            pm.Normal("observed", line, _sd("sigma", rest["sigma"]), observed=y)
        elif family == "binary":
            pm.Bernoulli("observed", logit_p=line, observed=y)
        else:
            exposure = table[rest["exposure"]].to_numpy() if "exposure" in rest else 1
            size = _sd("overdispersion", rest["overdispersion"]) ** -2
            pm.NegativeBinomial("observed", mu=exposure * np.exp(line), alpha=size, observed=y)
    return model
