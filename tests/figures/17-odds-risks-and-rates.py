QUANTILES = [0.5, 0.025, 0.975]
patients = ck.load("indomethacin")


def cases(rows):
    """Events and patients on the drug, then on the placebo."""
    ill = (rows["outcome"] == "1_yes").groupby(rows["rx"]).agg(["sum", "size"])
    return *ill.loc["1_indomethacin"], *ill.loc["0_placebo"]


def corrected(extra):
    return extra / (14 + extra) / ((4 + extra) / (8 + extra))


says("struck {} of the {} patients who had the drug, and {} of the {}", *cases(patients))
says("20 to 80, or {:.2f}", odds(0.2))
says("odds are {:.2f} times", odds(drug) / odds(placebo))
says("instead, and is {:.2f}", drug / placebo)
given("a risk of 60%")
halved = 100 * treated_risk(np.array([0.02, 0.1, 0.5]), 0.5)
says("to {:.1f}, takes 10 to {:.1f}, and takes 50 to {:.1f}", *halved)
assert round(50 - halved[2]) == 17

says("log of 2 is {:.2f}, and that of 0.5 is {:.2f}", np.log(2), np.log(0.5))
says("must equal {:.2f}. The SD is {:.2f}", np.log(2), np.log(2) / 1.96)
limits = np.array(sceptic.interval(0.95))
says("between {:.0f} and {:.0f} in a hundred", *100 * treated_risk(0.1, limits))
says("That is {:.1f} in a hundred", missed_per_hundred)
says(
    "LogNormal(0, {:.3f}), whose middle 95% runs from {:.2f} to {:.1f}",
    button_prior.sigma,
    *button_prior.interval(0.95),
)

# A grid that shares no code with the package, even in the baseline's log odds.
log_ratios = np.arange(-1.995, 2, 0.01)
ratios = np.exp(log_ratios)
baselines = special.expit(np.arange(-8, 8, 0.02))[:, None]  # even in log odds, a row for each

chance = stats.binom.pmf(52, 307, baselines)
chance = chance * stats.binom.pmf(27, 295, treated_risk(baselines, ratios))
weights = stats.norm.pdf(log_ratios, 0, 0.35) * chance.sum(axis=0)
says("is now {:.2f}, with a 95% interval of {:.2f} to {:.2f}", *posterior.ppf(QUANTILES))
says("of {:.2f} of helping, but only {:.2f} of halving", posterior.cdf(1), posterior.cdf(0.5))
by_hand = np.interp(QUANTILES, weights.cumsum() / weights.sum(), np.exp(log_ratios + 0.005))
assert np.allclose(by_hand, posterior.ppf(QUANTILES), atol=0.001)
expected = 100 * treated_risk(placebo, posterior.median())
says("Where {:.0f} in a hundred fall ill", 100 * placebo)
says("she expects about {:.0f} with it", expected)
assert round(2 - 100 * treated_risk(0.02, posterior.ppf(0.025))) == 1
wide = np.array(ck.LogNormal(0, 1.5).interval(0.95))
says(
    "leave {:.0f} patient in a hundred with pancreatitis, or {:.0f}",
    *100 * treated_risk(0.17, wide),
)
says("gives ratios of {:.2f} to {:.2f}", *ck.LogNormal(0, 0.2).interval(0.95))
says("is {:.2f}, against our sceptic's {:.2f}", chance_of_a_fifth, posterior.cdf(0.8))
assert after[0.2].cdf(1) > 0.95

wald = np.exp(1.96 * np.sqrt(1 / 27 + 1 / 268 + 1 / 52 + 1 / 255) * np.array([0, -1, 1]))
says("give {:.2f}, with an interval of {:.2f} to {:.2f}", *odds(drug) / odds(placebo) * wald)
says("That is {:.2f}, as the counts gave", ck.update(sceptic, published).median())
says("That is {:.2f}, as the counts gave", posterior.median())

# The ratio of two flat risks' odds is below k with probability k (k - 1 - log k) / (k - 1)^2.
says("put {:.0%} of them beyond", 2 * 0.5 * (0.5 - 1 - np.log(0.5)) / 0.25)
says("put {:.0%} of them beyond", np.mean(abs(np.log(odds(treated) / odds(control))) > np.log(2)))
given("think 90% on the drug")
flat_risks = np.random.default_rng(17).beta([28, 53], [269, 256], size=(100_000, 2)).T
assert abs(np.mean(np.divide(*odds(flat_risks)) < 0.5) - 0.5) < 0.025
says("against her {:.2f}", posterior.cdf(0.5))

assert cases(patients[patients["risk"] == 4]) == (0, 14, 4, 12)
assert (np.diff(likelihood) < 0).all()
informed = ck.update(ck.LogNormal(0, 0.7), none)
says("gives {:.2f}, with an interval of {:.2f} to {:.1f}", *informed.ppf(QUANTILES))
assert abs(np.average(small < informed.median(), weights=ours) - 0.5) < 0.015
assert np.allclose(ck.LogNormal(0, 0.7).interval(0.95), [0.25, 4], rtol=0.02)
assert 3000 < 1 / ck.update(ck.LogNormal(0, 10), none).median() < 6000
assert ck.update(ck.LogNormal(0, 20), none).median() < 1e-6
says("where ours gives {:.2f}", informed.cdf(1))
# The Cauchy's posterior, on equal shares of its prior. Far to the left the likelihood is 1.
cauchy_logs = stats.cauchy.ppf((np.arange(4000) + 0.5) / 4000, 0, 2.5).clip(-30, 30)
cauchy_fit = stats.nchypergeom_fisher.pmf(0, 26, 14, 4, np.exp(cauchy_logs))
helps = np.average(cauchy_logs < 0, weights=cauchy_fit)
says("of over {:.2f} of helping", np.floor(100 * helps) / 100)
says("at a ratio below {:.1f}", np.ceil(10 * small[cauchy.argmax()]) / 10)
assert abs(small[cauchy.argmax()] / corrected(0.5) - 1) < 0.25
says("is then {:.3f}", corrected(0.5))
says("instead gives {:.3f}", corrected(0.1))
assert round(1 / corrected(0.5)) == 15

says("the shares are {:.0%}, {:.0%}, {:.0%} and {:.0%}", *map(extreme, usual.values()))
# Given the predictors, the logit is Normal, so the same shares can be had without simulating.
lengths = [stats.chi2.ppf((np.arange(2000) + 0.5) / 2000, p) for p in usual]
exact = [2 * stats.norm.sf(np.log(99), 0, np.sqrt(1.5**2 + 2.5**2 * x)).mean() for x in lengths]
says("the shares are {:.0%}, {:.0%}, {:.0%} and {:.0%}", *exact)
says("a logit of {:.1f}, and a risk of 99% has {:.1f}", *special.logit([0.01, 0.99]))
says("an SD of {:.0f}. Most", np.sqrt(20 * 2.5**2))
says("from {:.0%} to {:.0%}", *special.expit(ck.Normal(-2, 1).interval(0.95)))
for risks in repaired.values():
    says("about {:.0%} of patients are extreme", extreme(risks))
assert np.median(repaired[20]) < 0.2

says("an SD of {:.0f} years, so that is {:.2f}", patients["age"].std(), 0.7 / patients["age"].std())
assert round(patients["risk"].std()) == 1
says("is {:.2f}, with an interval of {:.2f} to {:.2f}", *trial.posterior("rx").ppf(QUANTILES))
says("is about {:,.0f}", round(twenty_years, -2))
says("the older one's is {:.0%}", treated_risk(0.1, twenty_years))
says("a factor of {:.1f}", np.exp(20 * 0.05))

says("logits of {:.1f} and {:.1f}", *special.logit([0.05, 0.3]))
says("a good box {:.1f} times", box_contrast(box_priors))

says("an {:.0%} chance", stats.norm.sf(np.log(1e6), 0, 10))
says("about LogNormal({:.1f}, {:.1f})", np.log(0.5 * 8) / 2, np.log(8 / 0.5) / 3.92)
says("It should be 5%, and it is {:.0%}", np.mean(abs(z) > 1.96))
says("and it is {:.0%}", 2 * stats.norm.sf(1.96 / np.sqrt(5)))
assert round(counts.mean()) == 4 and abs(own_rates.std() / own_rates.mean() - 1) < 0.01
reported = 1.2 * np.exp(1.96 * np.sqrt(1 / 2400 + 1 / 2000) * np.array([0, -1, 1]))
says("is {:.2f}, with a 95% interval of {:.2f} to {:.2f}", *reported)
assert 2 * stats.norm.sf(np.log(1e6), 0, 100) > 0.5

# The likelihood is the chance of the split, given the total, as the lesson says.
says("how the {} cases divided", 27 + 52)
split = [stats.nchypergeom_fisher.logpmf(27, 602, 295, 79, ratio) for ratio in (0.5, 1)]
assert np.allclose(np.diff(arms.log_likelihood([0.5, 1])), np.diff(split))
