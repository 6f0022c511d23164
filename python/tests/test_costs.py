import math
import pickle

import numpy as np
import pytest

import simprove as sp

METRICS = {
    "machine.busy_time": 100,
    "resource.teller.capacity_time": 16,
    "resource.teller.wait.total": np.float32(40),
    "resource.teller.wait.p95": 12.0,
    "entity.order.disposed": np.int64(700),
}


def bank():
    return (
        sp.CostModel()
        .fixed("rent", 5000)
        .variable("energy", "machine.busy_time", 0.4)
        .resource("teller", per_capacity_time=30)
        .waiting("teller", per_time=2.5)
        .penalty("sla", "resource.teller.wait.p95", above=10, amount=1000, per_unit=50)
        .revenue("sales", "entity.order.disposed", 12)
    )


def test_every_kind_of_term_gives_the_amount_worked_by_hand():
    found = bank().calculate(METRICS)
    assert list(found.items.values()) == [5000, 40, 480, 100, 1100, 8400]
    assert (found.total_cost, found.total_revenue, found.profit) == (6720, 8400, 1680)
    derived = bank().metrics(METRICS)
    assert (derived["cost.total"], derived["cost.profit"], derived["cost.sla"]) == (
        6720,
        1680,
        1100,
    )


def test_a_cost_model_survives_its_dict_and_a_pickle():
    assert sp.CostModel.from_dict(bank().to_dict()) == bank() == pickle.loads(pickle.dumps(bank()))


@pytest.mark.parametrize(
    "term",
    [
        {"name": "slow", "kind": "penalty", "metric": "wait", "above": 10, "per_unit": 50},
        {"penalty": "slow", "metric": "wait", "above": 10, "per_unit": 50},
    ],
)
def test_a_penalty_charges_its_excess_however_it_is_written(term):
    costs = sp.CostModel.from_dict({"terms": [term]})
    assert [costs.calculate({"wait": wait}).total_cost for wait in (9, 12)] == [0, 100]
    assert math.isnan(costs.calculate({"wait": math.nan}).total_cost)


def test_a_cost_model_follows_changes_to_its_terms():
    costs = bank()
    before = costs.calculate(METRICS).total_cost
    del costs.terms[0]
    assert pickle.loads(pickle.dumps(costs)).fixed("tax", 1).calculate(METRICS).total_cost == 1721
    assert costs.calculate(METRICS).total_cost == before - 5000


def test_mistakes_are_config_errors():
    with pytest.raises(sp.ConfigError, match="hide the derived metric"):
        sp.CostModel().fixed("total", 1)
    with pytest.raises(ValueError, match="never charge"):
        sp.CostModel().penalty("slow", "wait", above=10)
    with pytest.raises(sp.ConfigError, match="did you mean `wait`"):
        sp.CostModel().variable("a", "wiat", 1).calculate({"wait": 1})
