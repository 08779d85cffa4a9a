first, renamed, alike = gaps["Ashby"], gaps["Barton"], gaps["None"]
says("Your analysis gives {:.2f}", first.sf(0))
says("Now the probability is {:.2f}", renamed.sf(0))
says("A probability of {:.2f} and one of {:.2f}", first.sf(0), renamed.sf(0))
assert [gap.sf(0) > 0.95 for gap in gaps.values()] == [True, False, False, True, False]
says("a chance of about {:.0%}", np.mean(abs(colne - ashby) > 8))
says("we gave it {:.0%}", np.mean(abs(colne - barton) > 8))
says("gap's SD is {:.1f} days", (colne - barton).std())
says("or {:.2f}, times", (colne - barton).std() / (colne - ashby).std())
says("get {:.2f} times the SD", np.sqrt(2))
says("observed gap is {} days", waits[2] - waits[1])
says("and it shrinks to {:.1f}", first.mean())
assert np.isclose(first.mean(), gaps["Denby"].mean())
says("reference, it shrinks to {:.1f}", renamed.mean())
says("makes $s$ {:.2f}", 4 / np.sqrt(2))
given("a 90% interval")
says("the gap is {:.1f} days and the probability is {:.2f}", alike.mean(), alike.sf(0))

# Weighting the simulated boards by their likelihood shares no algebra with the lesson's update.
weights = stats.norm.pdf(waits, intercept + contrasts, wait_ses).prod(axis=1)
assert abs(np.average(colne - barton, weights=weights) - first.mean()) < 0.1
# With equal SEs and no reference, the gap can be updated alone.
alone = ck.update(ck.Normal(0, 4), ck.Estimate(7, se=2.4 * np.sqrt(2)))
assert np.isclose(alone.sf(0), alike.sf(0))
says("an SD of {:.1f} mm, so each departure gets {:.1f}", 12 / 1.96, supplier_sd)

for row in range(2):
    cells = np.c_[died[row], died[row] + lived[row]].ravel()
    says("| {} of {:,} | {} of {:,} |", *cells)
says("odds of death by {:.0%}", 1 - np.exp(effects[1]))
says("raised them by {:.0%}", np.exp(effects[0]) - 1)
says("is {:.1f} SEs from zero", (effects[0] - effects[1]) / np.hypot(*effect_ses))
assert round(np.exp(1.96 * 0.35), 1) == 2
says("It gives about {:.0%} to a drug", 2 / np.pi * np.arctan(0.5))
assert abs(opposite.mean() - 2 / np.pi * np.arctan(0.5)) < 0.003


def helps(sd):
    means, sds = by_sign(sd)
    return stats.norm.cdf(0, means[0], sds[0])


says("helps a Gemini is {:.2f}", helps(0.35))
says("and it is {:.2f}. At zero", helps(0.1))
says("everyone has an odds ratio of {:.2f}", np.exp(by_sign(0)[0][0]))
moved = abs(by_sign(2)[0] - by_sign(0)[0])
assert moved[0] > 4 * moved[1]
says("make {} pairs", 12 * 11 // 2)

given("at least 2% to")
given("is above 0.95")
given("is 95% sure")
says(
    "It gives {:.0%} to opposite effects, and {:.0%} to a gap",
    pressure_opposite(pressure_priors),
    2 * pressure_priors["interaction"].sf(3),
)
says("other gaps have {:.1f}", 5 * np.sqrt(2))
says("with an SD of {:.1f} if", 5 / np.sqrt(2))
