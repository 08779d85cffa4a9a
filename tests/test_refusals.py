"""What cannot be answered is refused, with the reason."""

import pytest
from scipy import stats

import coursekit as ck


def tipping(prior_at, between):
    return ck.tipping_point(
        prior_at, ck.Estimate(5, se=1), between=between, threshold=3, certainty=0.9
    )


def one_arm():
    return ck.Design(ck.Beta(1, 1), trials=30, threshold=0.8, certainty=0.95)


@pytest.mark.parametrize(
    "attempt, message",
    [
        (lambda: ck.prior_sample_size(ck.StudentT(1, 0, 1), method="moment", sd=1), "too heavy"),
        (lambda: ck.prior_sample_size(ck.Laplace(0, scale=1), method="elir", sd=1), "corner"),
        (lambda: ck.prior_sample_size(ck.Laplace(0, scale=1), method="morita", sd=1), "corner"),
        (lambda: ck.prior_sample_size(ck.Beta(0.99, 5), method="elir"), "diverges"),
        (lambda: ck.prior_sample_size(ck.Gamma(2, rate=1)), 'of="rate"'),
        (lambda: ck.prior_sample_size(ck.Normal(0, 1)), "give sd="),
        (lambda: ck.prior_sample_size(ck.StudentT(3, 0, 1), sd=1), "Name one"),
        (lambda: ck.from_interval(ck.Beta, 10, 40, mass=0.9), "cannot reach 10"),
        (lambda: ck.from_interval(ck.Beta, 0.1, 0.4, mass=90), "mass is 90"),
        (lambda: ck.from_interval(ck.Beta, 0.8, 1, mass=0.9), "maxent"),
        (lambda: ck.from_interval(ck.Normal, 1, 3, mass=0.9, sd=1), "no Normal parameter 'sd'"),
        (lambda: ck.from_quantiles(ck.Normal, {0.1: 5}, mu=0), "The nearest is"),
        (lambda: ck.from_quantiles(ck.Normal, {0.1: 5, 0.9: 2}), "rise"),
        (lambda: tipping(lambda sd: ck.Normal(0, sd), (5, 10)), "does not change"),
        (lambda: tipping(lambda x: ck.Normal(x**2, 1), (-3, 3)), "changes at"),
        (lambda: one_arm().assurance(ck.Normal(0.9, 0.1)), "The design prior is Normal"),
        (lambda: one_arm().pass_probability([0.9, 95]), "rate is 95, .* 5% is 0.05"),
        (lambda: ck.StudentT(1, 0, 1).mean(), "too heavy to give a mean"),
        (lambda: ck.StudentT(2, 0, 1).std(), "too heavy to give a variance"),
        (
            lambda: ck.meta_analytic_prior([], mean=ck.Normal(0, 1), between_sd=ck.HalfNormal(1)),
            "list",
        ),
        (
            lambda: ck.meta_analytic_prior(
                [ck.Estimate(1, se=1)], mean=ck.Normal(0, 1), between_sd=stats.halfcauchy()
            ).std(),
            "too heavy",
        ),
    ],
)
def test_refusals_explain_themselves(attempt, message):
    with pytest.raises((ValueError, TypeError), match=message):
        attempt()
