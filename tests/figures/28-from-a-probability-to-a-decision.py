from scipy.optimize import brentq

says("takes him to {:.2f}", sceptic.sf(3))
says("He is {:.0%} sure", sceptic.sf(3))
says("after seeing {:.2f}", sceptic.sf(3))
says("A certainty of 0.95 says {:.0f} times", 0.95 / 0.05)
given("adds 2.9 points")
says("Above {:.2f}.", cover_above)

adopt, refuse = 1000 * np.array(losses(1.82))
assert np.allclose([np.maximum(-net, 0).mean(), np.maximum(net, 0).mean()], [adopt, refuse], 0.01)
says("about £{:,.0f}, and refusing about £{:,.0f}", round(adopt, -2), round(refuse, -3))
says("avoid his expected loss of £{:,.0f}", round(adopt, -2))
says("The sceptic's is {:.2f}", sceptic.mean())

crossing = brentq(lambda sd: np.subtract(*losses(sd)), 0.5, 4)
assert abs(ck.update(ck.Normal(0, crossing), study).mean() - 3) < 1e-6
says("cross at {:.2f}", crossing)
says("over 3 points only {:.1%}", stats.norm.sf(3 / crossing))
assert np.less(*losses(1.82, 9)) and np.greater(*losses(1.82, 19))
tipping = brentq(lambda sd: ck.update(ck.Normal(0, sd), study).sf(3) - 0.9, 1, 4)
says("changed at an SD of {:.2f}", tipping)
says("a {:.0%} chance of paying its way", stats.norm.sf(3 / 1.82))

worth = 50_000 * expected_excess(3 - sceptic.mean(), sceptic.std() * np.sqrt(weight))
assert abs(np.mean(-net * refuses) - worth) < 25 and 100 * worth > 20_000
says("{:.0%} of the time, and is worth about £{:.0f}", refuses.mean(), round(worth, -2))

one, five, every = (chance_of_passing(0.3, gap) for gap in (100, 20, 1))
says("passes {:.1%} of the time. With five looks it is {:.0%}", one, five)
says("after every patient, {:.0%}", every)
says("The {:.0%} is a share of the treatments", every)
needed = min(k for k in range(101) if stats.beta.sf(0.3, 1 + k, 101 - k) > 0.95)
assert abs(one - stats.binom.sf(needed - 1, 100, 0.3)) < 1e-12

right, wrong = worlds.to_numpy()
says("says that {:.0%} of the passes are false, and {:.0%} are", *right)
assert abs(right[0] - right[1]) < 0.002
says("The {:.0%} is a share of those that pass", right[1])
says("believes that {:.0%} of treatments", stats.beta.sf(0.3, 1, 1))
says("average {:.1f}, and only {:.0%} do", stats.beta.mean(4, 16), stats.beta.sf(0.3, 4, 16))
says("still says {:.0%}, and the truth is {:.0%}", *wrong)
poor = stats.beta.ppf((np.arange(4000) + 0.5) / 4000, 4, 16)
passes = stats.binom.sf(needed - 1, 100, poor)
says("the truth would have been {:.0%}", np.average(poor < 0.3, weights=passes))

says("It gives {:.0%} to a worthwhile script", museum_prior.sf(0.2))
says(
    "It adopts {:.0%} of scripts at the threshold, and {:.0%} of the good",
    *museum_adopts(museum_prior, [0.2, 0.35]),
)
says("Beta(1, 1) adopted {:.0%} at", museum_adopts(ck.Beta(1, 1), 0.2)[0])
assert stats.beta.sf(0.2, 2, 1) > 0.95
visitors = np.arange(1, 61)
accepted = (rng.uniform(size=(5000, 60)) < 0.35).cumsum(axis=1)
simulated = (stats.beta.sf(0.2, 3 + accepted, 17 + visitors - accepted) > 0.95).any(axis=1)
assert abs(simulated.mean() - museum_adopts(museum_prior, 0.35)[0]) < 0.02
