"""`forecast explain`"""

from pathlib import Path

import pytest

import forecast
from forecast import cli
from forecast.reports.formatting import format_signed

POLLS = """state,pollster,start_date,end_date,dem,rep,sample_size
PA,Acme,2016-10-01,2016-10-03,50,44,800
PA,Birch,2016-11-02,2016-11-04,43,50,900
"""


@pytest.fixture
def run_explain(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("polls.csv").write_text(POLLS)
    Path("forecast.toml").write_text('simulations = 10000\nhistory = "history"')

    def run_command(*arguments):
        with pytest.raises(SystemExit) as exit_info:
            cli.main(["explain", "--polls", "polls.csv", "--offline", *arguments])
        return exit_info.value.code, capsys.readouterr()

    return run_command


def test_it_prints_the_weeks_causes_and_polls_and_writes_nothing(run_explain):
    status, output = run_explain("pa")
    before, after = (
        forecast.run(polls="polls.csv", as_of=day).units.loc["PA"] for day in ("2016-11-01", None)
    )
    total = next(line.split()[1:] for line in output.out.splitlines() if line.startswith("Total"))
    assert status == 0
    assert output.out.startswith("Pennsylvania, from 2016-11-01 to 2016-11-08")
    assert total[0] == format_signed(100 * (after["p_dem"] - before["p_dem"]))
    assert "New polls (1)" in output.out
    assert "Birch, PA president, to 2016-11-04: 43 to 50" in output.out
    assert "Acme" not in output.out
    assert {path.name for path in Path().iterdir()} == {"forecast.toml", "polls.csv"}


@pytest.mark.parametrize(
    ("arguments", "message"), [(["Ohoi"], "not a race"), (["--since", "2016-11-08"], "the day before")]
)
def test_invalid_arguments_exit_with_status_2(run_explain, arguments, message):
    status, output = run_explain(*arguments)
    assert status == 2
    assert message in output.err
