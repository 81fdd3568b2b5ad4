"""`forecast.run`: its options, and the documented examples."""

import datetime as dt
import json
import re
from pathlib import Path

import pandas as pd
import pytest

import forecast
from forecast.config.settings import load_settings
from forecast.errors import GateError
from forecast.reports import report
from tests.support.nightly import get_night, make_polls, read_site_json, set_clock

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def first_night(write_settings):
    with set_clock(get_night(1)):
        yield


def test_a_run_writes_nothing_and_computes_no_replay_or_movement_unless_asked(monkeypatch):
    for name in ("start_replay", "explain_movement"):
        monkeypatch.setattr(report, name, lambda *_: pytest.fail("not requested"))
    result = forecast.run()
    assert isinstance(result, forecast.Result) and result.as_of == get_night(1)
    assert result.p_dem + result.p_rep + result.p_tie == pytest.approx(1)
    assert result.units["ev"].sum() == 538 and result.ev_histogram[270:].sum() == pytest.approx(result.p_dem)
    assert (result.draws["PA"] > 0.5).mean() == pytest.approx(result.units.loc["PA", "p_dem"])
    assert len(result.polls) == len(result.pollsters) == 30
    assert result.paths["q50", "PA"].iloc[-1] == pytest.approx(result.units.loc["PA", "dem_share"], abs=0.005)
    assert [path.name for path in Path().iterdir()] == ["forecast.toml"]


def test_polls_may_be_a_table_a_path_a_list_or_a_section(server):
    table = make_polls(30)
    table.to_csv("all.csv", index=False)
    table.tail(10).to_csv("rest.csv", index=False)
    forms = [table, "all.csv", [table.head(20), Path("rest.csv")], {"sources": [f"{server.url}/polls.csv"]}]
    first, *others = (forecast.run(polls=form).units for form in forms)
    for units in others:
        pd.testing.assert_frame_equal(units, first)
    assert forecast.run(polls=[]).national.poll_weight == 0


def test_a_table_in_extra_is_added_to_the_configured_sources():
    extra = make_polls(5, seed=1, firm="Extra")
    expected = forecast.run(polls=[make_polls(30), extra])
    actual = forecast.run(polls={"extra": [extra]})
    assert len(actual.polls) == 35
    pd.testing.assert_frame_equal(actual.units, expected.units, atol=1e-3)


@pytest.mark.parametrize("day", ["2028-05-25", dt.date(2028, 5, 25), pd.Timestamp("2028-05-25 18:00")])
def test_as_of_may_be_text_a_date_or_a_timestamp(day):
    assert forecast.run(as_of=day, offline=True, polls=[]).as_of == dt.date(2028, 5, 25)


def test_a_section_is_merged_into_the_files_and_a_typo_is_an_error(write_settings):
    write_settings("[prior]\nnational_sd = 0.02")
    prior = forecast.run(prior={"national_share": 0.55}).settings.prior
    assert (prior.national_share, prior.national_sd) == (0.55, 0.02)
    with pytest.raises(forecast.InputError, match="did you mean 'prior'"):
        forecast.run(priors={})
    with pytest.raises(forecast.InputError, match="polls"):
        forecast.run(polls=7)


def test_office_and_offices_are_one_option():
    for option in ({"office": "senate"}, {"offices": ["senate"]}):
        assert forecast.run(polls=[], offline=True, **option).settings.offices == ("president", "senate")
    with pytest.raises(forecast.InputError, match="not both"):
        forecast.run(office="senate", offices=["governor"])


def test_results_reach_the_written_site_and_leave_the_forecast_unchanged():
    Path("results.csv").write_text("race,winner\nPA,dem\n")
    options = {"cycle": 2016, "polls": [], "offline": True}
    result = forecast.run(results="results.csv", out="by-run", **options)
    result.write("by-write")
    for directory in ("by-run", "by-write"):
        assert read_site_json(Path(directory), "live")["units"]["PA"]["p_dem"] == 1
    assert result.p_dem == forecast.run(**options).p_dem


def test_a_past_election_makes_no_request(server):
    forecast.run(cycle=2024, polls=[])
    assert server.requests == []


def test_the_examples_in_the_docs_run(mirror):
    Path("forecast.toml").write_text("simulations = 10000\noffline = true")
    namespace = {}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL):
        exec(example, namespace)
    assert read_site_json(Path("my-site"))["national"]["p_dem"] == namespace["mine"].p_dem


def test_the_example_notebook_runs():
    Path("forecast.toml").write_text("simulations = 10000\noffline = true")
    cells, namespace = json.loads((ROOT / "examples/analysis.ipynb").read_text())["cells"], {}
    for cell in cells:
        if cell["cell_type"] == "code":
            *statements, expression = cell["source"]
            exec("".join(statements), namespace)
            assert eval(expression, namespace)._repr_html_()
    assert namespace["after_calls"].p_dem < namespace["result"].p_dem / 2


def test_the_settings_in_the_guide_load():
    examples = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/publishing.md").read_text(), re.DOTALL)
    Path("forecast.toml").write_text("\n".join(examples))
    assert [source.private for source in load_settings().polls.extra] == [True]


def test_writing_a_result_applies_the_same_checks_as_a_run():
    nominee = {"party": "dem", "name": "Full Name", "date": get_night(1)}
    options = {"nominees": [nominee], "polls": make_polls(5, dem_candidate="Democrat A")}
    with pytest.raises(GateError, match="No question names the nominee Full Name"):
        forecast.run(**options).write("site")
    assert not Path("site/index.html").exists()
    forecast.run(accept=True, **options).write("site")
    assert "accepted this forecast" in Path("site/index.html").read_text()
