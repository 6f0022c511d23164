import datetime as dt

import numpy as np
import pandas as pd
import pytest

import simprove as sp


def test_numbers_give_a_spec_near_the_truth():
    result = sp.fit(np.random.default_rng(1).gamma(2.0, 3.0, 20_000))
    assert result.spec == {
        "distribution": "gamma",
        "shape": pytest.approx(2, rel=0.05),
        "scale": pytest.approx(3, rel=0.05),
    }
    assert "{distribution: gamma, shape: " in repr(result)
    assert result.to_pandas()["distribution"][0] == "gamma"


def test_a_frame_a_file_and_sequences_agree(tmp_path):
    random = np.random.default_rng(2)
    seconds = np.sort(random.integers(8 * 3600, 10 * 3600, 600))
    frame = pd.DataFrame({"came": pd.Timestamp("2024-03-05") + pd.to_timedelta(seconds, "s")})
    frame["talk"] = pd.to_timedelta(random.exponential(300, 600).round(), "s")
    frame.to_csv(tmp_path / "calls.csv", index=False)
    result = sp.fit(frame)
    assert result == sp.fit(tmp_path / "calls.csv")
    rates, talk = (result.columns[name]["spec"] for name in ["came", "talk"])
    assert sum(rate for _, rate in rates["rate_table"]) == pytest.approx(10, rel=1e-3)
    assert talk == {"distribution": "exponential", "mean": pytest.approx(5, rel=0.15)}
    assert (
        sp.fit(frame["came"]).spec == sp.fit(list(frame["came"].dt.to_pydatetime())).spec == rates
    )
    assert sp.fit(frame["talk"]).spec == talk
    with pytest.raises(sp.ConfigError, match="several columns"):
        _ = result.spec


def test_bad_data_is_a_config_error():
    for data in [[1, 2], [[1, 2], [3, 4]], ["red", "green"], [dt.date(2024, 3, 5)] * 9]:
        with pytest.raises(sp.ConfigError):
            sp.fit(data)
