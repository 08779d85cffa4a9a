# R's `sleep`: the hours gained by ten patients under each drug.
first = np.array([0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0])
second = np.array([1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4])
extra = second - first
assert abs(stats.ttest_rel(second, first).statistic - t) < 1e-5
says("slept {:.2f} hours longer", extra.mean())
says("an SD of {:.2f}, so $t$ = {:.3f}", extra.std(ddof=1), t)
ours = if_effect / stats.t.pdf(t, patients - 1)
given("gives a Bayes factor of 17.26")
says("We get {0:.2f} too. The data were about {0:.0f} times", ours)
assert abs(ours - 17.25888) < 0.001  # What BayesFactor's ttestBF prints.

# The lesson asks coursekit. These sums over thin slices share no code with it.
edges = np.linspace(-100, 100, 4001)
gains = (edges[1:] + edges[:-1]) / 2


def weighted(prior, estimate=4.4, se=2):
    return np.diff(prior.cdf(edges)) * stats.norm.pdf(estimate, gains, se)


def factor(prior, estimate=4.4, se=2):
    return weighted(prior, estimate, se).sum() / stats.norm.pdf(estimate, 0, se)


says("The p-value is {:.2f}", 2 * stats.norm.sf(4.4 / 2))
says("with an SE of {:.0f}", 80 / np.sqrt(1600))
says("The factor is {:.2f}, or {:.1f} to 1", factor(default), 1 / factor(default))
says("Its scale is {:.0f}", default.ppf(0.75))
says("It gives {:.0%} to a change of over eight hours", 2 * default.sf(480))
for prior in alternatives.values():
    assert abs(ck.bayes_factor(prior, lamp) / factor(prior) - 1) < 0.001
    assert abs(ck.update(prior, lamp).mean() - np.average(gains, weights=weighted(prior))) < 0.001

informed = alternatives["informed"]
says("median is {:.1f} minutes, and it gives {:.0%} to", informed.median(), informed.sf(20))
says("Naming the direction gives {:.2f}", factor(alternatives["one-sided"]))
says("Naming the size gives {:.1f}", factor(informed))
says("differ by a factor of {:.0f}", factor(informed) / factor(default))
means = [np.average(gains, weights=weighted(prior)) for prior in alternatives.values()]
says("between {:.1f} and {:.1f} minutes", min(means), max(means))

says("The factor rises to {:.1f}", factor(stats.cauchy(0, 3)))
assert max(factor(stats.cauchy(0, s)) for s in scales) < 1.02 * factor(stats.cauchy(0, 3))
narrow, broad = (factor(stats.cauchy(0, s), se=1) for s in (20, 200))
assert broad > 1 and round(narrow / broad) == 10

near_zero = [1 / factor(stats.norm(0, sd), 0, 20 / np.sqrt(143)) for sd in (20, 5)]
assert np.round(near_zero).tolist() == [12, for_the_null]
says("Its factor is {:.0f}.", factor(stats.norm(4.4, 0.5)))
says("and that gives {:.1f}", np.exp(2.2**2 / 2))

says(
    "gives {:.0%} to a gain of 1 to 2 words, where the default gave {:.0%}",
    *(p.cdf(2) - p.cdf(1) for p in (gum_prior, stats.cauchy(0, 4.2))),
)
assert all(test(ck.Normal(1.5, 1)) for test, _ in gum.conditions)
assert factor(stats.norm(4, 0.25), 1, 0.4) < 1 / 3

wide, expert = negligible(default), negligible(informed)
says(
    "about {:,.0f} under the default, and about {:.0f} under",
    round(wide["factor"], -2),
    round(expert["factor"], -1),
)
says("{:.0%} and {:.0%} inside", wide["before"], expert["before"])
given("more than 99% sure")
assert min(wide["after"], expert["after"]) > 0.99

letter, theirs = ck.Estimate(30, se=15), ck.StudentT(1, 0, 707)
says("factor is {:.0f} in favour of the null", 1 / ck.bayes_factor(theirs, letter))
says("an {:.0%} probability", 8 / 9)
says("becomes {:.0%} only", 8 / 9)
says("has a probability of {:.2f}", ck.update(theirs, letter).sf(5))
says("means an {:.0%} chance", 4 / 5)
given("its 95% interval excludes zero")
