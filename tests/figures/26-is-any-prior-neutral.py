says("{:.0%} sure that the log odds lie within {:.1f} of zero", 0.95, logit(0.975))
assert abs(np.quantile(abs(log_odds), 0.95) - logit(0.975)) < 0.03
says("risks from {:.0%} to {:.0%}", expit(0), expit(1))
says("those from {:.1%} to {:.1%}", expit(-6), expit(-5))
says(
    "It is {:.2f} times as large: about {:.0f} in a thousand, against {:.1f}",
    flat_over_jeffreys,
    1000 * stats.beta(1, 201).mean(),
    1000 * stats.beta(0.5, 200.5).mean(),
)
assert np.mean(expit(chains) < 0.001) > 0.95 and (chains.min(axis=0) < -40).all()

low, median, high = interval_and_median(pooled(1, 1))
says("is {:.2f}, with a 95% interval of {:.2f} to {:.2f}", median, low, high)
says("We are {:.0%} sure that the drug protects", pooled(1, 1)[log_ratio < 0].sum())
says("half a bleed, and gives {:.2f}", interval_and_median(pooled(0.5, 0.5))[1])
says("The ratio is {:.2f}:", interval_and_median(pooled(1, 1, bleeds=20))[1])
says("gives {1:.2f} ({0:.2f} to {2:.2f})", *interval_and_median(pooled(0, 0)))
assert interval_and_median(pooled(1, 1, trials=100))[2] < 0.7

# The package integrates in its own way. It agrees, and the halving survives letting trials differ.
arm = ck.Successes(1, 200)
for baseline, expected in [(ck.Beta(1, 1), median), (None, 1)]:
    trials = [ck.TwoArms(treated=arm, control=arm, baseline=baseline)] * 20
    fit = ck.meta_analytic_prior(trials, mean=ck.LogNormal(0, 1), between_sd=ck.HalfNormal(0.25))
    assert abs(fit.marginal("mean").median() - expected) < 0.005

says("a factor of {:.1f} either side", np.exp(1.96 * 0.5))
says("The rate is then {:.2f}", -np.log(0.05) / 0.5)
says("is a risk of {:.1%}", expit(-5))

says(
    "It gives {:.1%} to a rate above 20%, and {:.0%} to double",
    wound_above(wound_priors, 0.2)[0],
    wound_doubled(wound_priors),
)
says("priors gave {:.0%} to a rate", wound_above(wound.priors(50, 2, 10), 0.2)[0])
simulated = logit(rng.beta(2, 98, 400_000)) + rng.normal(0, rng.exponential(1 / 3, 400_000))
assert abs(np.mean(expit(simulated) > 0.2) - wound_above(wound_priors, 0.2)[0]) < 0.0005
given("its 95% interval excludes 1")
given("for 95% of trials")
