def by_hand(prior, controls, certainty):
    """The results that pass, from the lesson's own grid and not from Design."""
    control = posteriors(prior, controls)
    return drug @ (control.cumsum(axis=1) - control / 2).T > certainty


def passing(table, drug_rate, placebo_rate):
    controls = table.shape[1] - 1
    on_placebo = stats.binom.pmf(np.arange(controls + 1), controls, placebo_rate)
    return stats.binom.pmf(np.arange(25), 24, drug_rate) @ table @ on_placebo


def risks(table):
    return np.array([passing(table, rate, rate) for rate in rates])


in_range = (rates > 0.099) & (rates < 0.501)
marks = passes.argmax(axis=0)
assert list(plan.boundary[:6]) == list(marks[:6]) and not passes[:, 6].any()
says("is worth {:.0f} patients", ck.prior_sample_size(history))
says("only {} possible results", passes.size)
says("needs {}, where flat priors would ask for {}", marks[2], passes_alone.argmax(axis=0)[2])
says("from {} to {} as placebo responders go from 0 to 2", marks[0], marks[2])
assert (passes_alone.sum(axis=0)[4:] >= passes.sum(axis=0)[4:] - 2).all()
says("passes {:.0%} of the time, which is its power", passing(passes, 0.6, 0.25))
says("passes {:.1%} of the time, which", passing(passes, 0.25, 0.25))
says("About {:.0%}, since the arms", passing(passes, 0.25, 0.25))
says("it was {:.0%}", passing(passes, 0.25, 0.25))
given("At most 5%")
given("About 25%")
assert abs(passing(passes, 0.5, 0.5) - 0.25) < 0.01
assert abs(stats.binom.cdf(2, 6, 0.5) - 1 / 3) < 0.02
says("the worst is {:.0%}, at a rate of {:.2f}", risks(passes).max(), rates[risks(passes).argmax()])
assert design(0).false_acceptance() > 0.99 and design(1).false_acceptance() < 0.1
given("found 47% responding")

for count in range(4):
    mark = marks[count]
    row = count, stats.binom.pmf(count, 6, 0.4), mark, stats.binom.sf(mark - 1, 24, 0.4)
    says("| {} | {:.3f} | {} | {:.3f} |", *row)
says("It is {:.2f}. Nearly all", passing(passes, 0.4, 0.4))

says("The assurance is {:.0%}", plan.assurance(beliefs))
rng = np.random.default_rng(1)
drug_counts = rng.binomial(24, hope.rvs(100_000, rng))
placebo_counts = rng.binomial(6, robust.rvs(100_000, rng))
assert abs(passes[drug_counts, placebo_counts].mean() - plan.assurance(beliefs)) < 0.005
given("lesson 13's 95% prediction for a new trial, 0.11 to 0.47")

stricter, unborrowed = calibrated(plan), calibrated(design(1))
assert 0.98 < stricter.certainty < 0.981
says(
    "a vague weight of {:.1f}. Either cuts the power from {:.0%} to about 60%", enough, power(plan)
)
assert abs(power(stricter) - 0.6) < 0.015 and abs(power(design(enough)) - 0.6) < 0.015
says("at all has {:.0%} too", passing(by_hand(flat, 6, unborrowed.certainty), 0.6, 0.25))

says("the worst is still {:.3f}", risks(by_hand(robust, 24, 0.95))[in_range].max())
six = [design(v, c) for v in (0, 0.2, 0.5, 0.7, 1) for c in (0.9, 0.95, 0.975, 0.98, 0.99)]
assert not [p for p in six if worst(p) <= 0.1 and power(p) >= 0.8]
twelve = [risks(by_hand(robust, 12, c))[in_range].max() for c in (0.975, 0.98)]
says("the worst is {:.3f}, and at 0.98 it is {:.3f}", *twelve)
says("has a power of {:.2f}, so twelve", power_with_twelve)

(few, few_calibrated), (many, many_calibrated) = needed.values()
assert few == 6
says("do the work of {}. So borrowing spares {} people", many, many - few)
says("of {:.0%} instead of {:.0%}", risks(passes).max(), risks(by_hand(flat, many, 0.95)).max())
says("it needs {}, against {} without", few_calibrated, many_calibrated)
curve = plan.false_acceptance(grid)
says("false acceptance is only {:.1%}", np.average(curve, weights=history.pdf(grid)))
says("robust mixture it is {:.1%}", np.average(curve, weights=robust.pdf(grid)))

# The pilot, whose own grid is checked against Design.
pilot = ck.Design(
    {"treated": flat, "control": job_choice["control"]},
    trials={"treated": 40, "control": 10},
    threshold=0,
    certainty=job_choice["certainty"],
)
doubled = {"treated": 0.6, "control": 0.3}
for figures in [
    (job_worst(job_choice), job_power(job_choice)),
    (pilot.worst_false_acceptance((0.2, 0.4)).chance, pilot.pass_probability(doubled)),
]:
    says("false acceptance is {:.0%}, and its power is {:.0%}", *figures)
says("useless coaching {:.0%} of the time", job_worst(job_plan(1000, 0, 0.95)))
for level in np.arange(0.5, 1, 0.005):
    unaided = {"control": flat, "certainty": level}
    assert job_worst(unaided) > 0.1 or job_power(unaided) < 0.75
given("30% found work")
given("as low as 20% in one year and as high as 40%")

# The gum.
says("There are {} real trials", len(gum_trials))
says("of about {:.1f}. It gives some benefit a probability of {:.3f}", gums.median(), gums.sf(1))
assert replace(gum_plan, prior=gums).met_before_data and not gum_plan.met_before_data
says("centred on {:.1f}", gums.median())
says("borrowing, at {:.1f}, cuts", gum_plan.boundary)
says("no borrowing, near {:.1f}", plain_plan.boundary)
false_passes = gum_plan.false_acceptance(), plain_plan.false_acceptance()
says("passes {:.0%} of the time, against {:.1%}", *false_passes)
says("Here it is about {:.0%}", false_passes[0])
says("should state the {:.0%}", false_passes[0])
# With no Normal approximation: analyse each pair of counts, evenly in the baseline's log odds.
quitters, steps = np.arange(5, 66), np.arange(-4, 4.01, 0.02)
base_logits = np.arange(-4.5, 0.5, 0.04)
control_fit = stats.binom.pmf(quitters[:, None], 150, stats.logistic.cdf(base_logits))
gum_rates = stats.logistic.cdf((steps[:-1] + 0.01)[:, None, None] + base_logits)
joint = stats.binom.pmf(quitters[:, None], 150, gum_rates) @ control_fit.T
joint *= np.diff(guarded.cdf(np.exp(steps)))[:, None, None]
gum_passes = joint[steps[:-1] > -0.01].sum(axis=0) / joint.sum(axis=0) > 0.975
each = stats.binom.pmf(quitters, 150, 0.2)
says("spine trial, it is {:.0%}", each @ gum_passes @ each)
says("The {:.0%} is a Normal", luck.sf(np.log(gum_plan.boundary)))
held = replace(gum_plan, certainty=gum_plan.certainty_for(0.025))
says("to 2.5% moves the boundary to {:.2f}", held.boundary)
assert abs(held.boundary - np.exp(luck.ppf(0.975))) < 0.002
given("so the false acceptance is 2.5%")
powers = plain_plan.pass_probability(1.7), gum_plan.pass_probability(1.7)
says("of 1.7 from {:.0%} to {:.0%}", *powers)
says("fell from {:.2f} to {:.2f}", plain_plan.boundary, gum_plan.boundary)

# The final plan.
table = by_hand(robust, 16, 0.978)
assert final.trials["control"] == few_calibrated
assert 0.977 < calibrated(final).certainty <= final.certainty
rival = calibrated(design(1, controls=many_calibrated))
says("is {:.0%} instead of {:.0%} if", passing(table, 0.25, 0.25), rival.false_acceptance(0.25))
says("would pass {:.1%} of the time", passing(table, 0.25, 0.25))
says("at worst {:.1%} of the time", risks(table)[in_range].max())
says("the power is {:.0%}", passing(table, 0.6, 0.25))
says("is detected {:.0%} of the time", passing(table, 0.45, 0.1))
says("the chance of passing is {:.0%}", final.assurance(beliefs))
assert set(report.checks["Status"]) == {"Passed"}
first = ck.justify(plan, false_acceptance=0.1, baselines=plausible)
assert "Failed" in set(first.checks["Status"])
says("gives {:.3f} even with no borrowing", ck.probability_greater(ck.Beta(15, 10), ck.Beta(2, 6)))
