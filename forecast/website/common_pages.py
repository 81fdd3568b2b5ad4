"""The page provider for what every run has: the ledger, pollsters, method, track record, card and feed."""

from collections.abc import Iterator

from forecast.reports import schema
from forecast.reports.downloads import DataFile
from forecast.reports.tables import flatten_documents
from forecast.website.ledger import build_ledger_page
from forecast.website.pages import Page
lazy from forecast.model.parameters import flatten_parameters
lazy from forecast.reports.report import ForecastReport
lazy from forecast.website.track_record import build_track_record_context


def build_pages(report: ForecastReport) -> Iterator[Page]:
    forecast = report.document
    yield build_ledger_page(report.ledger, forecast.as_of)
    yield Page("pollsters/index.html", "pollsters.html", menu_label="Pollsters")
    scales = list(flatten_parameters(forecast.parameters))
    yield Page("method/index.html", "method.html", {"scales": scales}, menu_label="Method")
    yield Page(
        "track-record/index.html",
        "track-record.html",
        build_track_record_context(report.track_record),
        menu_label="Track record",
    )
    yield Page("embed/index.html", "embed.html")


def build_data_files(report: ForecastReport) -> Iterator[DataFile]:
    yield DataFile("history.json", report.history, "The forecast on each past day.")
    yield DataFile(
        "pollsters.csv", flatten_documents(schema.Pollster, report.document.pollsters), "House effects."
    )
    yield DataFile("polls.csv", report.ledger, "The ledger: every input row, whether it counts, and why.")
    yield DataFile("backtest.json", report.track_record, "The track record.")
    yield DataFile(
        "backtest.csv",
        flatten_documents(schema.Score, report.track_record.scores),
        "The track record's scores.",
    )
