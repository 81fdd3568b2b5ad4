import json
import random

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forecast.errors import InputError
from forecast.io.csv_export import format_csv
from forecast.polls.ledger import OBSERVATION_ORDER
from forecast.polls.matchups import SWAPPED_CANDIDATES
from forecast.polls.parsing.delimited import DelimitedText
from forecast.polls.parsing.tables import find_header, read_columns
from forecast.polls.parsing.text import normalize_cell
from tests.polls.factories import (
    LONG_ROW,
    PLAIN_ROW,
    build_ledger,
    format_rows,
    load_poll_data,
    make_feed_poll,
    make_long_file,
    make_plain_file,
    make_question,
    make_settings,
    make_unrelated_polls,
    read_ledger,
    select_ledger,
    write_file,
)

EDGE_CASE_CELLS = [
    "",
    "0",
    "-1",
    "1e999",
    "nan",
    "9" * 400,
    "13/13/13",
    "1/1/0001",
    "9999-12-31",
    "2024-10-14T99:00Z",
    "²",
    '"',
    "=1",
    "ME",
    "/",
]
CELLS = st.sampled_from(EDGE_CASE_CELLS) | st.text(max_size=12) | st.dates().map(str) | st.floats().map(str)
FEW_EXAMPLES = settings(max_examples=12)


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


def assert_valid_polls_survive(ledger, valid_count):
    """Assert the ledger's invariants, and that the polls of `Firm N`, which have no defect, count unchanged."""
    table, observations = ledger.table, ledger.observations
    polls = observations.drop_duplicates("key")
    assert ledger.used_count + sum(ledger.drop_counts.values()) == len(table)
    assert ((table["status"] == "used") == (table["weight"] > 0)).all()
    assert table["weight"].sum() == pytest.approx(polls["weight"].sum())
    assert observations.drop(columns="moe").notna().all(axis=None)
    assert observations["weight"].between(0, 1, inclusive="right").all()
    assert (observations["dem"] + observations["rep"]).between(20, 102).all()
    valid = observations[observations["pollster"].str.fullmatch(r"Firm \d+")]
    assert valid[["dem", "rep", "weight"]].values.tolist() == [[48, 45, 1]] * valid_count
    format_csv(ledger.public).encode()


def read_with_day_order(directory, content, cycle=2024):
    source = {"location": write_file(directory, content), "day_first": False}
    return build_ledger(make_settings(source, cycle=cycle, nominees=()))


PLAIN_FIELDS = st.sampled_from(
    [*PLAIN_ROW, "moe", "published", "truth_probability", "office", "race", "private"]
)


@FEW_EXAMPLES
@given(st.lists(st.dictionaries(PLAIN_FIELDS, CELLS, max_size=3), max_size=8))
def test_arbitrary_plain_rows_are_all_listed_and_do_not_affect_valid_ones(directory, changes):
    ledger = read_with_day_order(directory, make_plain_file(*changes, *make_unrelated_polls(8)))
    assert len(ledger.table) == len(changes) + 8
    assert_valid_polls_survive(ledger, 8)


LONG_FIELDS = st.sampled_from([*LONG_ROW, "party", "pct", "candidate_name"])


@FEW_EXAMPLES
@given(st.lists(st.dictionaries(LONG_FIELDS, CELLS, max_size=3), min_size=8, max_size=8))
def test_arbitrary_answer_rows_do_not_affect_valid_questions(directory, changes):
    rows = [
        row for number in range(4) for row in make_question(poll_id=f"other-{number}", question_id=number)
    ]
    rows = [row | change for row, change in zip(rows, changes, strict=True)]
    for number in range(8):
        rows += make_question(poll_id=f"valid-{number}", question_id=number, pollster=f"Firm {number}")
    assert_valid_polls_survive(read_with_day_order(directory, format_rows(rows)), 8)


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | CELLS | st.just("\ud83d"), st.lists, max_leaves=3
)


@FEW_EXAMPLES
@given(
    st.lists(st.dictionaries(st.sampled_from(list(make_feed_poll(0))), JSON_VALUES, max_size=3), max_size=4)
)
def test_arbitrary_feed_values_do_not_affect_valid_polls(directory, changes):
    results = [make_feed_poll(9 + n, **{"pollster": "Acme"} | change) for n, change in enumerate(changes)]
    for number in range(4):
        results.append(poll := make_feed_poll(number))
        poll["questions"][0]["answers"][0]["pct"], poll["questions"][0]["answers"][1]["pct"] = 48, 45
    assert_valid_polls_survive(read_with_day_order(directory, json.dumps({"results": results}), 2028), 4)


@FEW_EXAMPLES
@given(st.binary(max_size=60))
def test_arbitrary_bytes_are_refused_as_having_no_polls(directory, content):
    with pytest.raises(
        InputError, match=r"no header|it is empty|not text|HTML page|its JSON|readable (Parquet|workbook)"
    ):
        read_ledger(directory, content)


@given(st.lists(st.text(alphabet='a1 ,"', max_size=9), min_size=1, max_size=4))
def test_the_arrow_reader_agrees_with_the_row_reader_whenever_it_is_used(lines):
    text = DelimitedText("\n".join(["x,y", "a,1", *lines]).encode(), ",")
    if (table := text.read_regular_columns(1, 2, [0, 1])) is not None:
        expected = [cells and [cell.strip() for cell in cells] for _, cells in text.iterate_rows()][1:]
        assert [[cell.strip() for cell in row.values()] for row in table.to_pylist()] == expected


def make_overlapping_questions(seed):
    """Return questions of a few firms that overlap, repeat and arrive late."""
    rng = random.Random(seed)
    questions = []
    for number in range(150):
        start = rng.randint(1, 9)
        length = rng.randint(0, 2)
        poll = rng.choice(["Acme", "ACME", "Borealis"])
        questions.append(
            make_question(
                (rng.choice(["Democrat A", "Democrat B"]), rng.randint(46, 48)),
                poll_id=f"{poll}{start}{length}", question_id=number, pollster=poll,
                state=rng.choice(["PA", ""]), start_date=f"10/{start}/24", end_date=f"10/{start + length}/24",
                created_at=rng.choice(["", f"10/{start + length + rng.randint(0, 9)}/24"]),
                population=rng.choice(["lv", "rv"]), sample_size=rng.choice([800, 900, ""]),
            )
        )  # fmt: skip
    return questions


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_rows_does_not_matter(directory, seed):
    rows = [row for rows in make_overlapping_questions(seed) for row in rows]
    shuffled = random.Random(seed).sample(rows, len(rows))
    first, second = (
        read_ledger(directory, format_rows(table), nominees=()).observations for table in (rows, shuffled)
    )
    pd.testing.assert_frame_equal(first.drop(columns="row"), second.drop(columns="row"), check_exact=True)


@pytest.mark.parametrize(("seed", "preset"), [(0, "full"), (1, "full"), (2, "linzer")])
def test_an_earlier_day_has_exactly_the_polls_public_by_then(directory, seed, preset):
    private = {
        "location": write_file(
            directory, make_long_file(*make_overlapping_questions(seed + 9)), "private.csv"
        ),
        "private": True,
    }
    run_settings = make_settings(
        private,
        write_file(directory, make_long_file(*make_overlapping_questions(seed))),
        nominees=(),
        preset=preset,
    )
    poll_data = load_poll_data(run_settings)
    final = select_ledger(poll_data, run_settings)
    assert set(final.superseded["superseded_on"]) <= set(poll_data.rows.query("not private")["published"])
    assert len(final.superseded) > 0
    every = pd.concat([final.observations, final.superseded]).sort_values([*OBSERVATION_ORDER, "private"])
    for day in pd.date_range("2024-10-04", "2024-10-22", freq="2D"):
        expected = every[(every["published"] <= day) & ~(every["superseded_on"] <= day)]
        pd.testing.assert_frame_equal(
            select_ledger(poll_data, run_settings, day.date()).observations,
            expected.drop(columns="superseded_on").reset_index(drop=True),
            check_exact=True,
        )


@pytest.mark.parametrize("seed", range(10))
def test_later_rows_that_contradict_a_candidates_party_change_no_earlier_day(directory, seed):
    rng = random.Random(seed)
    names = ["Dana Alder", "Alder", "Morgan Alder", "Riley Birch", "Birch", "Sam Cedar", ""]
    rows = [
        poll
        | dict(zip(("dem_candidate", "rep_candidate"), rng.sample(names, 2), strict=True))
        | {"published": f"2024-10-{rng.randint(16, 25)}", "private": rng.random() < 0.2}
        for poll in make_unrelated_polls(60)
    ]
    run_settings = make_settings(write_file(directory, make_plain_file(*rows), "all.csv"), nominees=())
    poll_data = load_poll_data(run_settings)
    final = select_ledger(poll_data, run_settings)
    assert final.drop_counts[SWAPPED_CANDIDATES] > 0
    for day in sorted({row["published"] for row in rows}):
        known_rows = [row for row in rows if row["published"] <= day]
        expected = read_ledger(directory, make_plain_file(*known_rows), as_of=day, nominees=()).observations
        replayed = final.observations[final.observations["published"] <= day]
        for observations in (replayed, select_ledger(poll_data, run_settings, day).observations):
            pd.testing.assert_frame_equal(observations[["key", "weight"]], expected[["key", "weight"]])


@given(st.lists(st.text(alphabet="nN/aA0. *[]-\t²é#", max_size=5), min_size=1, max_size=30))
def test_columns_are_normalized_as_single_cells_are(cells):
    cells += ["N/A", "null", "NaN", "725.0", "a  b", "x[1]"]
    header = find_header(pd.DataFrame({"text": cells, "id": 1}), lambda _: (1,))
    assert read_columns(header, ["text", "id"])["text"].tolist() == list(map(normalize_cell, cells))
