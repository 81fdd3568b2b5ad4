import pytest

from forecast.errors import InputError
from tests.polls.factories import (
    list_reasons,
    make_long_file,
    make_plain_file,
    make_question,
    make_unrelated_polls,
    make_workbook,
    read_ledger,
    write_file,
)

HEADER = "action,pollster,state,end_date,poll_id,field,value,note\n"


def read_corrected_ledger(directory, corrections, *contents):
    return read_ledger(
        directory, *contents, section={"corrections": write_file(directory, corrections, "corrections.csv")}
    )


def test_exclusions_by_pollster_or_id(tmp_path):
    corrections = HEADER + "exclude,PPP,,,,,,Retracted\nExclude,,,,p1,,,\n"
    ledger = read_corrected_ledger(
        tmp_path,
        corrections,
        make_plain_file({"pollster": "Public Policy Polling"}, {}),
        make_long_file(make_question()),
    )
    assert list_reasons(ledger) == [
        "excluded by the publisher: Retracted",
        "",
        "excluded by the publisher: no reason given",
    ]


def test_a_correction_changes_only_its_poll_and_shows_in_the_ledger(tmp_path):
    selectors = "correct,acme research,Pennsylvania,10/15/2024,"
    corrections = HEADER + f'{selectors},dem,46%,Typo\n{selectors},Sample size,"2,400",\n'
    table = read_corrected_ledger(tmp_path, corrections, make_plain_file({}, {"state": "OH"})).table
    assert table[["dem", "sample_size", "correction"]].values.tolist() == [
        [46, 2400, "dem set to 46% (Typo); sample_size set to 2400"],
        [48, 1204, ""],
    ]


def test_an_unreadable_row_can_be_corrected(tmp_path):
    ledger = read_corrected_ledger(
        tmp_path,
        HEADER + "correct,,,1015/2024,,end_date,15 Oct 2024,\n",
        make_plain_file({"end_date": "1015/2024"}),
    )
    assert ledger.observations["end_date"].dt.day.tolist() == [15]


def test_a_correction_that_matches_nothing_gives_a_warning(tmp_path, caplog):
    assert (
        read_corrected_ledger(
            tmp_path, HEADER + "exclude,Firm 0\nexclude,Nobody\n", make_plain_file(*make_unrelated_polls(2))
        ).used_count
        == 1
    )
    assert "match no poll: 3." in caplog.text


@pytest.mark.parametrize(
    ("corrections", "message"),
    [
        (HEADER + "remove,Acme\n", "row 2: the action must be"),
        (HEADER + "exclude,,,,,,,all of them\n", "row 2: say which polls"),
        (HEADER + "correct,Acme,,,,colour,blue\n", "row 2: the field must be one of"),
        (HEADER + "correct,Acme,,,,dem,lots\n", "row 2: 'lots' cannot be read as the new dem"),
        ("action,pollster,date\nexclude,Acme,2024-10-15\n", "did you mean 'end_date'"),
        ("pollster\nAcme\n", "no column 'action'"),
    ],
)
def test_a_correction_that_cannot_be_applied_is_an_error(tmp_path, corrections, message):
    with pytest.raises(InputError, match=rf"corrections\.csv: .*{message}"):
        read_corrected_ledger(tmp_path, corrections, make_plain_file({}))


def test_one_share_is_not_written_over_a_polls_different_questions(tmp_path):
    poll = make_long_file(
        make_question(), make_question(dem=("Kamala Harris", 44), population="rv", question_id="q2")
    )
    with pytest.raises(InputError, match="Row 2 of the corrections file would give one share"):
        read_corrected_ledger(tmp_path, HEADER + "correct,,,,p1,dem,47,\n", poll)
    assert read_corrected_ledger(tmp_path, HEADER + "correct,,,,p1,rep,43,\n", poll).table[
        "rep"
    ].tolist() == [43, 43]
    one = "action,question_id,field,value\ncorrect,q1,dem,47\n"
    assert read_corrected_ledger(tmp_path, one, poll).table["dem"].tolist() == [47, 44]


def test_a_pollster_is_selected_by_its_published_name_or_its_group(tmp_path):
    question = make_question(pollster="Borealis", pollster_rating_name="Acme Research")
    for name in ("Borealis", "Acme Research"):
        ledger = read_corrected_ledger(tmp_path, HEADER + f"exclude,{name}\n", make_long_file(question))
        assert list_reasons(ledger) == ["excluded by the publisher: no reason given"]


def test_a_misspelt_candidate_can_be_corrected(tmp_path):
    corrections = HEADER + "correct,Acme Research,,,,rep_candidate,Donald Trump\n"
    content = make_plain_file({"rep_candidate": "Donald Trmup"})
    assert read_corrected_ledger(tmp_path, corrections, content).used_count == 1


def test_a_workbook_has_every_visible_sheet_applied_and_percent_cells_read(tmp_path):
    sheets = {
        "Old": [["action", "pollster"], ["exclude", "Firm 0"]],
        "Exclusions": [["action", "pollster"], ["exclude", "Firm 1"]],
        "Fixes": [["action", "pollster", "field", "value"], ["correct", "Firm 2", "dem", 0.47]],
    }
    workbook = make_workbook(sheets, hidden=["Old"])
    ledger = read_corrected_ledger(tmp_path, workbook, make_plain_file(*make_unrelated_polls(3)))
    assert ledger.observations[["pollster", "dem"]].values.tolist() == [["Firm 0", 48], ["Firm 2", 47]]
