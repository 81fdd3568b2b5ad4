"""Numbers a day's records, and describes how each differs from the one before."""

import uuid

import pandas as pd

from forecast.config.site import SiteSettings
from forecast.reports import schema
from forecast.reports.formatting import format_count
from forecast.storage.blobs import BlobReader
from forecast.storage.history import History
from forecast.storage.record import Record

RUN_FIELDS = frozenset({"revision", "revisions", "made_at", "made_by_workflow", "feed_id", "code"})
"""The fields of a record that describe the run, not the forecast."""


def create_feed_id(site: SiteSettings, cycle: int) -> str:
    """Return the Atom id of a site whose history has not fixed one. It equals that of version 0.1.0."""
    return uuid.uuid5(uuid.NAMESPACE_URL, f"{site.url or site.title}#{cycle}").urn


def resolve_revision(history: History, record: Record, read_new_blob: BlobReader) -> Record:
    """Return `record` as the next revision of its day or, if nothing differs, the day's last record."""
    if record.date not in history.revisions:
        return record
    previous = history.load_record(record.date)
    if previous.model_dump(exclude=set(RUN_FIELDS)) == record.model_dump(exclude=set(RUN_FIELDS)):
        return previous
    revisions = list(previous.revisions)
    if previous.posterior != record.posterior or previous.published != record.published:
        poll_changes = _describe_poll_changes(
            previous.observations.load_table(history.read_blob), record.observations.load_table(read_new_blob)
        )
        revisions.append(_build_revision(previous, ", ".join(_list_causes(previous, record, poll_changes))))
    return record.model_copy(update={"revision": previous.revision + 1, "revisions": revisions})


def _build_revision(record: Record, cause: str) -> dict:
    national, senate = record.forecast.get("national"), record.offices.get("senate")
    return schema.Revision(
        made_at=record.made_at,
        p_dem=national and national["p_dem"],
        p_rep=national and national["p_rep"],
        dem_ev=national and national["dem_ev"]["mean"],
        dem_share=national and national["dem_share"]["mean"],
        p_dem_senate=senate and senate["control"]["p_dem"],
        cause=cause,
    ).model_dump(mode="json")


def _list_causes(previous: Record, record: Record, poll_changes: list[str]) -> list[str]:
    if previous.model_version != record.model_version:
        return ["a new version of the model"]
    is_public_unchanged = (previous.public or previous.kalman) == (record.public or record.kalman)
    differences = {
        "a change of model": previous.list_setting_changes(record.load_settings())
        or (previous.parameters, previous.race_parameters) != (record.parameters, record.race_parameters),
        "a change of candidates": previous.settings["nominees"] != record.settings["nominees"]
        or previous.ballot != record.ballot,
        "new economic figures": previous.economy != record.economy,
        "changes to approval or generic-ballot polls": previous.indicators != record.indicators,
        "private polls": previous.private_poll_count != record.private_poll_count
        or (is_public_unchanged and previous.kalman != record.kalman),
    }
    fallback = "a new run of the sampler" if record.settings["engine"] == "stan" else "new code"
    return [*poll_changes, *(cause for cause, applies in differences.items() if applies)] or [fallback]


def _describe_poll_changes(old: pd.DataFrame, new: pd.DataFrame) -> list[str]:
    """Return phrases such as "2 new polls". A poll whose only change is its weight is not revised."""
    old_keys, new_keys = set(old["key"]), set(new["key"])
    rows = pd.concat(table.drop(columns="weight").drop_duplicates() for table in (old, new))
    counts = {
        "new poll": len(new_keys - old_keys),
        "revised poll": len(set(rows.drop_duplicates(keep=False)["key"]) & old_keys & new_keys),
        "removed poll": len(old_keys - new_keys),
    }
    return [format_count(count, noun) for noun, count in counts.items() if count]
