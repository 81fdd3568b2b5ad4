"""How well the polling averages predict the next two weeks' polls, and how long they take.

Run `python -m benchmarks.averages`. Every Monday is a forecast origin. Its targets are the polls that begin after
it and end within 14 days. Errors are in points of one answer's share, as published.
"""

import datetime as dt
import time

import numpy as np
import pandas as pd

from forecast.averages.model import build_observations, convert_to_share, fit_answer, tabulate_shares
from forecast.averages.questions import QUESTIONS
from forecast.averages.reading import read_question_rows
from forecast.averages.results import PollingAverages
from forecast.indicators.bundled import load_bundled_indicators
from forecast.io.archives import fetch_archive

GENERIC_BALLOT_ARCHIVE = "downballot/538_generic_ballot_polls_2018_2024.csv"
PRIMARY_ARCHIVE = "averages/538_primary_polls_asof_2019-11-05.csv"
CASES = (
    ("approval", "economy/approval_polls_1937_2025.csv", 2012, "2012-11-06"),
    ("approval", "economy/approval_polls_1937_2025.csv", 2024, "2024-11-05"),
    ("approval", "feeds/nyt_approval_president_2026-08-22.csv", 2028, "2026-08-22"),
    ("generic_ballot", GENERIC_BALLOT_ARCHIVE, 2020, "2020-11-03"),
    ("generic_ballot", GENERIC_BALLOT_ARCHIVE, 2024, "2024-11-05"),
    ("generic_ballot", "downballot/nyt_house_polls_asof_2026-05-20.csv", 2028, "2026-05-20"),
    ("primary_dem", PRIMARY_ARCHIVE, 2020, "2019-11-07"),
    ("primary_rep", PRIMARY_ARCHIVE, 2020, "2019-11-07"),
)
HORIZON, BASELINE_WINDOW = pd.Timedelta(days=14), pd.Timedelta(days=30)


def predict_polls(observations, question, origins):
    """Return the share that each poll should report given its effects, as (origins, polls, answers)."""
    days = origins.to_numpy("datetime64[D]").astype(int)
    scales = observations.field.field_scale[np.searchsorted(observations.published_days, days, "right") - 1]
    predictions = np.full((len(days), *observations.angles.shape), np.nan)
    for answer_index in range(len(observations.answers)):
        is_offered = ~np.isnan(observations.angles[:, answer_index])
        for index in np.flatnonzero(days >= observations.published_days[is_offered][0]):
            rows = np.flatnonzero(is_offered & (observations.published_days <= days[index]))
            posterior = fit_answer(observations, question, answer_index, rows)
            angles = posterior.mean[-1] + observations.design @ posterior.effect_mean
            predictions[index, :, answer_index] = scales[index] * convert_to_share(angles)
    return predictions


def compute_errors(averages, question):
    """Return a row per origin, target poll and answer, with each predictor's error in points."""
    polls = averages.get_polls(question)
    shares = tabulate_shares(polls, QUESTIONS[question])
    trend = averages.get_series(question).pivot(index="date", columns="answer", values="mean")
    origins = trend.index[(trend.index.day_of_week == 0) & (trend.index >= trend.index[0] + BASELINE_WINDOW)]
    observations = build_observations(polls, QUESTIONS[question], averages.ineligible)
    tables = []
    for origin, predicted in zip(
        origins, predict_polls(observations, QUESTIONS[question], origins), strict=True
    ):
        is_recent = (polls["published"] <= origin) & (polls["end_date"] > origin - BASELINE_WINDOW)
        targets = shares[(polls["start_date"] > origin) & (polls["end_date"] <= origin + HORIZON)]
        expected = pd.DataFrame(predicted, shares.index, shares.columns).loc[targets.index]
        field_total = expected[trend.loc[origin].dropna().index].sum(axis=1)
        coverage = 1 - field_total + expected.where(targets.notna()).sum(axis=1)
        predictions = {
            "model": expected.div(coverage, axis=0),
            "line": trend.loc[origin],
            "baseline": shares[is_recent].mean(),
        }
        errors = {name: 100 * (value - targets).stack() for name, value in predictions.items()}
        tables.append(pd.DataFrame(errors).dropna().assign(origin=origin))
    return pd.concat(tables)


def compare_with_fivethirtyeight():
    """Return the mean and the RMS of our generic-ballot lead minus FiveThirtyEight's, in points, 2017-2022."""
    published = pd.read_csv(
        fetch_archive("averages/538_generic_ballot_averages_2017_2022.csv"), parse_dates=["date"]
    )
    shares = published.pivot_table("pct_estimate", "date", "candidate")
    lead = 100 * (shares["Democrats"] - shares["Republicans"]) / shares.sum(axis=1)
    model_lead = 200 * load_bundled_indicators()["generic_ballot"].reindex(lead.index, method="ffill") - 100
    return (model_lead - lead).mean(), np.sqrt(((model_lead - lead) ** 2).mean())


def main():
    print("RMSE of: the model, given the pollster and field; the published line alone; the 30-day mean")
    print("question       cycle  weeks  model   line  30-day  weeks won  CPU s")
    for question, archive, cycle, as_of in CASES:
        rows = read_question_rows(fetch_archive(archive).read_bytes(), archive)
        start = time.process_time()
        averages = PollingAverages.from_rows([rows], cycle, dt.date.fromisoformat(as_of))
        averages.get_series(question)
        seconds = time.process_time() - start
        squared = compute_errors(averages, question).set_index("origin") ** 2
        is_won = (squared["baseline"] - squared["model"]).groupby("origin").mean() > 0
        model, line, baseline = np.sqrt(squared.mean())
        print(
            f"{question:15} {cycle} {len(is_won):6} {model:6.2f} {line:6.2f} {baseline:7.2f} "
            f"{is_won.mean():10.0%} {seconds:6.2f}"
        )
    print(
        "Generic ballot minus FiveThirtyEight's: mean {:.2f}, RMS {:.2f}".format(
            *compare_with_fivethirtyeight()
        )
    )


if __name__ == "__main__":
    main()
