"""From evidence to a bound. Every choice that could have seen the bound's rows is a cost here."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, log

from justright.analysis import bounds
from justright.certificates import Bound, Cost, Evidence
from justright.certify.wording import assumptions, doubts, statement
from justright.data.info import SplitBy, Suspicion
from justright.spec.certify import Method, Prior

_SAMPLING_SHARE = 0.1  # of δ, for the Monte Carlo estimate


@dataclass(frozen=True)
class Terms:
    """All that a bound rests on besides its evidence."""

    method: Method
    prior: Prior
    confidence: float
    split_by: SplitBy
    job_number: int | None = None  # None for a bit count that covers every file at once
    share: float = 1.0  # of its job's δ
    settings_bits: float = 0.0
    sigma_bits: float = 0.0
    suspicions: Sequence[Suspicion] = ()


def prove(evidence: Evidence, terms: Terms) -> Bound:
    most, units = evidence.clip or 1.0, evidence.units
    observed = max(evidence.unit_error, evidence.row_error)
    costs = costs_of(evidence, terms)
    # δ is among the costs, where it cannot underflow.
    nats = sum(cost.nats for cost in costs)
    loss = min(observed / most, 1)
    if evidence.draws:
        # The draws come after the settings are fixed, so those cost nothing here.
        sampling = sum(cost.nats for cost in _shares_of_delta(terms)) - log(_SAMPLING_SHARE)
        loss = bounds.kl_bound(loss, sampling, evidence.draws, delta=1)
    bound = kl_form = bounds.kl_bound(loss, nats, units, delta=1)
    if terms.method == "hold_out" and evidence.clip is None:
        errors = ceil(round(loss * units, 6))
        bound = min(kl_form, bounds.clopper_pearson(errors, units, 1, nats))
    # The lecture's bound on a posterior has no term of Maurer's.
    lecture_nats = nats - (bounds.maurer_cost(units) if evidence.draws else 0)
    vacuous = bound * most >= evidence.guessing_error
    said = statement(bound * most, terms.confidence, vacuous, evidence)
    return Bound(
        bound=bound * most,
        confidence=terms.confidence,
        vacuous=vacuous,
        statement=said + doubts(terms.suspicions),
        method=terms.method,
        prior=terms.prior,
        kl_form=kl_form * most,
        lecture_form=bounds.linear_bound(loss, lecture_nats, units, delta=1) * most,
        training_error=observed,
        monte_carlo_term=loss * most - observed if evidence.draws else 0,
        complexity_term=(bound - loss) * most,
        complexity_nats=nats,
        costs=costs,
        evidence=evidence,
        assumptions=assumptions(evidence, terms.method, terms.prior, terms.split_by),
    )


def costs_of(evidence: Evidence, terms: Terms) -> list[Cost]:
    costs = []

    def pay(name: str, nats: float, why: str) -> None:
        costs.append(Cost(name=name, nats=nats, why=why))

    if bits := evidence.file_bits:
        pay("The file", bounds.bits_in_nats(bits), f"Its {bits:,} bits times ln 2.")
    if evidence.kl is not None:
        formula = "‖Φ − Φ₀‖²/(2σ²)" if terms.method == "shrinkage" else "KL(Q‖P)"
        pay("The weights", evidence.kl, f"{formula}: how far they moved from the prior.")
        why = "The prior's noise was picked from a grid that was fixed beforehand."
        pay("The choice of σ", bounds.bits_in_nats(terms.sigma_bits), why)
        why = "ln(2√N), which makes the bound hold for all noisy networks at once."
        pay("Maurer's term", bounds.maurer_cost(evidence.units), why)
        why = f"{_SAMPLING_SHARE:.0%} of δ goes to the Monte Carlo estimate."
        pay("Sampling", -log(1 - _SAMPLING_SHARE), why)
    if bits_for_settings := terms.settings_bits:
        why = (
            f"They take {bits_for_settings:.1f} bits to write down, and may have been chosen "
            "after a look at these rows. The defaults cost least."
        )
        pay("The settings", bounds.bits_in_nats(bits_for_settings), why)
    return costs + _shares_of_delta(terms)


def _shares_of_delta(terms: Terms) -> list[Cost]:
    delta, costs = 1 - terms.confidence, []
    if terms.share < 1:
        why = f"The best of several methods is kept, and this one has {terms.share:.0%} of δ."
        costs.append(Cost(name="The choice of method", nats=-log(terms.share), why=why))
    if k := terms.job_number:
        why = f"Certify job number {k} on this data gets δ/{k * (k + 1)}, so that all hold at once."
        costs.append(Cost(name="Repeats", nats=log(k * (k + 1)), why=why))
    return [
        *costs,
        Cost(name="Confidence", nats=-log(delta), why=f"ln(1/δ), with δ = {delta:.3g}."),
    ]
