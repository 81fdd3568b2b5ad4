import datetime as dt
import pickle

import pandas as pd
import pytest

import forecast
from forecast import cli
from forecast.core import compute_forecast
from forecast.errors import InputError
from forecast.evaluation.backtest import run_backtest
from forecast.evaluation.presidency import score_states
from forecast.evaluation.scoring import average_race_scores
from forecast.evaluation.variants import Variant
from forecast.reports.schema import TrackRecord
from forecast.resources import get_resource_directory
from tests.support.inputs import build_inputs, load_2016_eve_inputs, make_plain_table

SCORE_KEY = ["forecaster", "cycle", "days_out"]


def tabulate_scores(record):
    return pd.DataFrame(score.model_dump() for score in record.scores).set_index(SCORE_KEY).sort_index()


def load_shipped_record():
    return TrackRecord.model_validate_json((get_resource_directory("data") / "backtest.json").read_bytes())


def run_command(arguments, directory):
    with pytest.raises(SystemExit) as exit_info:
        cli.main(["backtest", *arguments.split(), "--offline", "--json", str(directory / "scores.json")])
    assert exit_info.value.code == 0
    return TrackRecord.model_validate_json((directory / "scores.json").read_bytes())


def create_pennsylvania_polls(dem, rep):
    return make_plain_table(
        ("PA", f"Pollster {day}", dt.date(2016, 10, day), dem, rep) for day in range(10, 20)
    )


def test_eve_of_2016_from_the_bundled_polls_is_accurate():
    scores = average_race_scores(score_states(load_2016_eve_inputs().draws, 2016))
    assert scores["brier"] <= 0.070 and scores["rmse"] <= 3.5


def test_shipped_track_record_matches_the_command(mirror, tmp_path, capsys):
    record = run_command("--days-out 0 --days-out 300 --unskew carryover", tmp_path)
    assert "Mean of 5 elections, election eve" in capsys.readouterr().out
    shipped, actual, columns = load_shipped_record(), tabulate_scores(record), ["brier", "rmse", "crps"]
    pd.testing.assert_frame_equal(
        actual[columns], tabulate_scores(shipped).loc[actual.index, columns], atol=1e-4
    )
    for hindcast, expected in zip(record.national_prior, shipped.national_prior, strict=True):
        assert hindcast.model_dump() == pytest.approx(expected.model_dump(), abs=1e-5)
    assert [odds.winner for odds in record.national_odds if odds.days_out == 0] == [
        "dem",
        "dem",
        "rep",
        "dem",
        "rep",
    ]
    assert actual.loc[("Two Seventy", 2008, 0), "optimistic"]
    assert not actual.loc[("Two Seventy", 2016, 0), "optimistic"]


def test_shipped_track_record_meets_its_bounds():
    scores = tabulate_scores(load_shipped_record())

    def average_score(forecaster, name, days_out, first_cycle):
        return (
            scores.xs((forecaster, days_out), level=("forecaster", "days_out")).loc[first_cycle:, name].mean()
        )

    for measure, published in {
        ("brier", 0, 2008): 0.0332,
        ("rmse", 0, 2012): 2.51,
        ("rmse", 60, 2016): 2.79,
    }.items():
        assert average_score("FiveThirtyEight", *measure) == pytest.approx(published, rel=0.002)
        assert average_score("Two Seventy", *measure) < published
    for measure in (("brier", 0, 2008), ("rmse", 0, 2012)):
        assert average_score("Two Seventy, carryover", *measure) < average_score("Two Seventy", *measure)
    assert 0.67 <= average_score("Two Seventy", "coverage_80", 0, 2008) <= 0.90
    assert average_score("Two Seventy", "coverage_95", 0, 2008) >= 0.88
    assert scores.loc[[("FiveThirtyEight", 2024, 0), ("FiveThirtyEight", 2024, 60)], "verified"].tolist() == [
        True,
        False,
    ]


def test_horizon_before_any_poll_scores_the_prior(mirror):
    scores = run_backtest(cycles=2004, days_out=400, offline=True).scores.set_index("forecaster")
    assert scores.loc["Two Seventy", "rmse"] == pytest.approx(scores.loc["Prior alone", "rmse"], abs=1e-3)


def test_variants_use_their_own_settings_and_polls(tmp_path, monkeypatch):
    (tmp_path / "forecast.toml").write_text("not = 'read'")
    monkeypatch.chdir(tmp_path)
    polls, other_polls = create_pennsylvania_polls(50, 44), create_pennsylvania_polls(44, 50)
    other_polls.to_csv("other.csv", index=False)
    variants = {
        "fair": {"prior": {"model": "fair"}},
        "frame": {"polls": other_polls},
        "file": {"polls": "other.csv"},
    }
    backtest = forecast.run_backtest(
        variants, cycles=2016, polls=polls, prior={"national_sd": 0.03}, baselines=False, offline=True
    )
    actual = pickle.loads(pickle.dumps(backtest)).races.set_index(["race", "forecaster"]).loc["PA", "mean"]

    def forecast_share(frame, **prior):
        fit = compute_forecast(build_inputs(frame, prior={"national_sd": 0.03} | prior))
        return fit.draws.get_shares("PA").mean(dtype=float)

    expected = {"Two Seventy": forecast_share(polls), "fair": forecast_share(polls, model="fair")}
    assert actual.to_dict() == pytest.approx(
        expected | dict.fromkeys(["frame", "file"], forecast_share(other_polls))
    )
    assert backtest.compare("file", "frame")["difference"].tolist() == [0] * 7
    with pytest.raises(InputError, match="no forecaster 'flie'"):
        backtest.compare("flie")


def test_files_cycle_settings_apply_only_to_that_cycle(tmp_path):
    (tmp_path / "desk.toml").write_text(
        'cycle = 2028\nas_of = 2027-01-02\nunskew = "carryover"\n[polls]\nsources = ["mine.csv"]\n'
        '[[nominees]]\nparty = "dem"\nname = "Democrat A"\ndate = 2028-06-01\n'
    )
    variant = Variant.from_config(tmp_path / "desk.toml")
    past, own = (variant.build_settings(cycle, ["president"]) for cycle in (2016, 2028))
    assert (past.unskew, past.nominees, past.polls.sources, past.as_of) == ("carryover", None, None, None)
    assert len(own.nominees) == len(own.polls.sources) == 1


def test_command_applies_config_and_preset(tmp_path):
    create_pennsylvania_polls(50, 44).to_csv(tmp_path / "mine.csv", index=False)
    (tmp_path / "desk.toml").write_text('[polls]\nsources = ["mine.csv"]')
    scores = tabulate_scores(
        run_command(f"--cycle 2016 --config {tmp_path}/desk.toml --preset linzer", tmp_path)
    )
    fit = compute_forecast(build_inputs(create_pennsylvania_polls(50, 44), preset="linzer"))
    expected = average_race_scores(score_states(fit.draws, 2016))["rmse"]
    assert scores.loc[("Two Seventy", 2016, 0), "rmse"] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"cycles": [2028]}, "needs a result"),
        ({"cycles": [2022], "offices": "president"}, "needs a result"),
        ({"cycles": [2016], "days_out": [-1]}, "--days-out"),
        ({"days_out": 1.5}, "--days-out"),
        ({"offices": "house"}, "'house' is not an office"),
        ({"cycle": 2016}, "Give it cycles"),
        ({"variants": {"Two Seventy": {}}}, "name of another forecaster"),
        ({"variants": {"carried": "carryover"}}, "must map each name"),
        ({"variants": {"typo": {"unskw": "wdc"}}, "cycles": 2016}, "unskw"),
    ],
)
def test_invalid_backtest_is_rejected(arguments, message):
    with pytest.raises(InputError, match=message):
        run_backtest(offline=True, **arguments)


def test_midterm_scores_each_variant_on_both_other_offices(mirror):
    variants = {"wide": {"parameters": {"tail_df": 3}}}
    backtest = run_backtest(variants, cycles=2022, simulations=10_000, baselines=False, offline=True)
    race_counts = backtest.races.groupby(["forecaster", "office"]).size().unstack()
    assert list(race_counts.columns) == ["governor", "senate"] and backtest.national.empty
    assert (
        race_counts.loc["wide"].tolist() == race_counts.loc["Two Seventy"].tolist() == [36, 34]
    )  # Utah had no Democrat
    assert backtest.compare("wide").query("score == 'crps'")["difference"].abs().min() > 0
