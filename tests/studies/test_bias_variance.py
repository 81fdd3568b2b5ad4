import datetime as dt

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from forecast.elections.calendar import get_election_day
from forecast.elections.states import STATES
from forecast.errors import InputError
from forecast.studies.bias_variance.results import read_results_file
from forecast.studies.bias_variance.sources import build_study_ledger, load_paper_polls, prepare_model_rows
from forecast.studies.bias_variance.study import run_bias_variance_study, summarize_observed_errors
from forecast.studies.sampling import Sampler

# Shirani-Mehr, Rothschild, Goel and Gelman (2018), as published.
PUBLISHED = pd.DataFrame(
    {
        "polls": [1079, 1496, 1646],
        "elections": [188, 179, 241],
        "rmse": [3.9, 2.5, 3.7],
        "coverage": [74, 88, 73],
        "absolute_bias": [2.3, 1.2, 2.1],
        "election_day_bias": [2.2, 1.2, 2.0],
        "poll_sd": [2.7, 2.2, 2.8],
    },
    index=["Governor", "President", "Senate"],
)
HEADER = "state,pollster,start_date,end_date,dem,rep,sample_size,office\n"
POLLS = (
    HEADER
    + "OH,Acme,2018-10-28,2018-10-30,48.5,44,1204,Senate\nGA,Birch,2018-11-20,2018-11-24,47,49,600,Governor\n"
)
RESULTS = (
    "office,state,election_date,dem,rep\nSenate,OH,2018-11-06,53000,47000\nGovernor,GA,2018-12-04,4800,5200\n"
)


@pytest.fixture
def build_ledger(tmp_path):
    def write_and_read(polls=POLLS, results=RESULTS, encoding="utf-8"):
        paths = [text and tmp_path / name for name, text in (("polls.csv", polls), ("results.csv", results))]
        for path, text in zip(paths, (polls, results), strict=True):
            if path:
                path.write_text(text, encoding=encoding)
        return build_study_ledger(*paths)

    return write_and_read


def test_counts_error_and_coverage_match_the_paper(mirror):
    actual = (
        summarize_observed_errors(load_paper_polls(offline=True))
        .set_index("office")
        .round({"rmse": 1, "coverage": 0})
    )
    assert actual.to_dict() == PUBLISHED[actual.columns].to_dict()


def test_a_longer_window_takes_the_papers_auxiliary_polls(mirror):
    polls = load_paper_polls(offline=True, days=100)
    assert summarize_observed_errors(polls)[["polls", "elections"]].sum().tolist() == [7040, 314]
    assert polls.notna().all(axis=None)


@pytest.mark.full
def test_the_modelled_errors_match_table_1_of_the_paper(mirror):
    tables = run_bias_variance_study(load_paper_polls(offline=True), Sampler(seed=270))
    actual = tables["summary"].set_index("office")
    modelled = ["absolute_bias", "election_day_bias", "poll_sd"]
    print(*(table.to_string() for name, table in tables.items() if name != "elections"), sep="\n")
    assert (actual[modelled] - PUBLISHED[modelled]).abs().max(axis=None) <= 0.1
    assert tables["diagnostics"]["r_hat"].max() < 1.05
    assert tables["diagnostics"]["divergences"].max() <= 2


def test_known_bias_and_excess_variance_are_recovered_from_a_users_files(run_study, tmp_path):
    random, day, polls, results = np.random.default_rng(1), get_election_day(2018), [], []
    truth = pd.Series(1.5 + random.normal(0, 2.5, 16), STATES[:16])
    for office, excess in (("Senate", 0.0), ("Governor", 2.0)):
        for state, bias in truth.items():
            results.append({"office": office, "state": state, "year": 2018, "dem": 52, "rep": 48})
            for i in range(10):
                rep = 48 + bias + random.normal(0, np.hypot(50 / 900**0.5, excess))
                end = day - dt.timedelta(1 + 2 * i)
                polls.append([state, f"Firm {i}", end, end, 0.9 * (100 - rep), 0.9 * rep, 1000, office])
    pd.DataFrame(polls, columns=HEADER.strip().split(",")).round(1).to_csv("polls.csv", index=False)
    pd.DataFrame(results).to_csv("results.csv", index=False)

    output = run_study(
        "bias-variance", "--polls", "polls.csv", "--results", "results.csv", "--draws", 150, "--out", "o"
    )

    summary, elections, by_year, correlations, margins = (
        pd.read_csv(tmp_path / "o" / f"{name}.csv", index_col="office")
        for name in ("summary", "elections", "by_year", "correlations", "margins")
    )
    # Ten polls give an election's bias to 0.55 points, or 0.8 with the excess; 16 elections their mean to 0.2.
    assert (elections["bias"] - elections["state"].map(truth)).std() < 0.9
    assert by_year["bias"].to_numpy() == pytest.approx(truth.mean(), abs=0.5)
    assert summary["absolute_bias"].to_numpy() == pytest.approx(truth.abs().mean(), abs=0.5)
    assert summary["excess_sd"]["Senate"] < 1 < 1.5 < summary["excess_sd"]["Governor"] < 2.6
    assert correlations["correlation"].item() > 0.8
    governor = margins.query("respondents == 1000").loc["Governor"]
    assert governor["reported_moe"] == pytest.approx(3.1, abs=0.01)
    assert governor["honest_moe"] == pytest.approx(1.96 * (2.5 + 2**2 + (truth**2).mean()) ** 0.5, rel=0.12)
    assert "margin of error that a poll should report" in output.out


def test_each_poll_is_joined_to_the_next_election_of_its_state_and_office(build_ledger):
    actual = prepare_model_rows(
        build_ledger(results=RESULTS + "Governor,GA,2018-11-06,49,51\nGovernor,OH,2018-11-06,4,6\n")
    )
    assert actual[["state", "days_out", "result", "respondents"]].to_numpy().tolist() == [
        ["OH", 7, 0.47, 1114],
        ["GA", 10, 0.52, 576],
    ]


def test_without_results_polls_are_presidential(build_ledger):
    rows = build_ledger(
        "state,pollster,start_date,end_date,dem,rep,sample_size\nWI,Acme,2016-11-01,2016-11-03,46,40,800",
        None,
    )
    assert rows[["office", "year", "days_out"]].to_numpy().tolist() == [["President", 2016, 5]]
    assert rows["result"].item() == pytest.approx(1_405_284 / (1_405_284 + 1_382_536))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_people_save_them_give_the_same_polls(build_ledger, encoding):
    polls = (
        "Our polls\n\nState;Pollster;Start Date;End Date;Dem;Rep;Sample Size;Office\n"
        "Georgia;Peña;20.11.2018;24.11.2018;47%;49%;600;gov\n;;;;;;;\n"
        "ohio ;Acme;28.10.2018;30.10.2018;48,5;44;1.204;U.S. Senate\n"
    )
    results = "Votes\nOFFICE;State;Year;Date;Dem;Rep\nsenate;Ohio;2018;;53,000;47\nGovernor;ga;;Dec 4, 2018;48,0%;52\n"
    assert prepare_model_rows(build_ledger(polls, results, encoding)).equals(
        prepare_model_rows(build_ledger())
    )


@pytest.mark.parametrize(
    ("dem", "rep"),
    [
        ("1,060,000", "940,000"),
        ("1.060", "940"),
        ("1.06E+06", "940000"),
        ("53%", "47%"),
        ("0.53", "0.47"),
        ("47,7", "42,300"),
    ],
)
def test_results_are_votes_or_shares(tmp_path, dem, rep):
    (tmp_path / "r.csv").write_text(f"state;year;dem;rep\nOH;2018;{dem};{rep}\n")
    assert read_results_file(tmp_path / "r.csv")["result"].item() == pytest.approx(0.47)


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("OH,Acme,2018-10-28,2018-10-30,48.5,44,1204,Senate", "repeats"),
        ("OH,Acme,2018-09-01,2018-09-03,48,44,700,Senate", "over 21 days"),
        ("OH,Acme,2018-11-06,2018-11-07,48,44,700,Senate", "no later result"),
        ("OH,Acme,2018-10-28,2018-10-30,48,44,700,Mayor", "no later result"),
        ("Ohoi,Acme,2018-10-28,2018-10-30,48,44,700,Senate", "state"),
        ("OH,Acme,2018-10-28,soon,48,44,700,Senate", "end date"),
        ("OH,Acme,2018-10-28,2018-10-30,,89,700,Senate", "share"),
        ("OH,Acme,2018-10-28,2018-10-30,48,44,,Senate", "sample size"),
    ],
)
def test_a_bad_poll_is_dropped_with_its_reason(build_ledger, row, reason):
    reasons = build_ledger(POLLS + row).set_index("line")["reason"]
    assert reasons[2] == reasons[3] == ""
    assert reason in reasons[4]


@pytest.mark.parametrize(
    ("polls", "results", "message"),
    [
        (HEADER, RESULTS, "no polls"),
        (POLLS.replace(",dem,", ",blue,"), RESULTS, "no column 'dem'"),
        (POLLS, None, "no later result"),
        (POLLS, "state,dem,rep\nOH,1,2", "no column 'year'"),
        (POLLS, RESULTS.replace("OH", "Ohoi"), "row 2, 'Ohoi' is not a state"),
        (POLLS, RESULTS.replace("47000", "47"), "both be votes or both percentages"),
        (POLLS, RESULTS + "Senate,OH,2018-11-06,50,50", "row 4, an earlier row has another result"),
        (POLLS, RESULTS.replace("2018-11-06", "11/6/2018").replace("2018-12-04", "12/4/2018"), "ambiguous"),
    ],
    ids=lambda text: text if text and "\n" not in text else "",
)
def test_an_unusable_file_raises_an_error_with_the_cause(build_ledger, polls, results, message):
    with pytest.raises(InputError, match=message):
        build_ledger(polls, results)


VALID_ROW = "PA,Cedar,2018-10-28,2018-10-30,51,44,900,Senate"
INVALID_CELLS = st.sampled_from(["", "0", "-1", "1e99", "{x}", "n/a"])
REASONS = {0: "state", 3: "end date", 4: "share", 5: "share", 6: "sample size"}


@given(st.sampled_from(list(REASONS)), INVALID_CELLS)
def test_an_invalid_cell_drops_only_its_row_and_names_its_column(tmp_path_factory, column_index, cell):
    assume(cell or column_index)  # a blank state is the nation
    directory, cells = tmp_path_factory.mktemp("files"), VALID_ROW.split(",")
    cells[column_index] = cell
    (directory / "polls.csv").write_text(POLLS + ",".join(cells))
    (directory / "results.csv").write_text(RESULTS + "Senate,PA,2018-11-06,56,44")
    ledger = build_study_ledger(directory / "polls.csv", directory / "results.csv")
    reasons = ledger.set_index("line")["reason"]
    assert sorted(reasons.index) == [2, 3, 4]
    assert reasons[2] == reasons[3] == ""
    assert REASONS[column_index] in reasons[4]


@given(st.integers(1, 4), INVALID_CELLS)
def test_an_invalid_result_is_refused_with_its_row(tmp_path_factory, column_index, cell):
    path, cells = tmp_path_factory.mktemp("files") / "results.csv", ["Senate", "PA", "2018-11-06", "56", "44"]
    assume(cell or column_index > 1)
    cells[column_index] = cell
    path.write_text(RESULTS + ",".join(cells))
    with pytest.raises(InputError, match="in row 4"):
        read_results_file(path)


def test_results_alone_are_refused(run_study):
    assert "--polls" in run_study("bias-variance", "--results", "r.csv", status=2).err
