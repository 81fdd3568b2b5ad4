from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forecast.election_night.results_file import CallableRace, RaceCall, ResultsFile
from forecast.errors import InputError

RACES = [
    *(CallableRace(unit, "president", unit, 1000) for unit in ("PA", "GA", "ME-2")),
    *(CallableRace(seat, "senate", seat, 1000) for seat in ("PA-S1", "GA-S2", "GA-S3")),
    CallableRace("GA-G", "governor", "GA", 1000),
]


@pytest.fixture(scope="module")
def read_calls(tmp_path_factory):
    def read_text(text, races=RACES):
        (path := tmp_path_factory.getbasetemp() / "results.csv").write_text(text)
        return ResultsFile.read_path(path).match_races(races)

    return read_text


def test_calls_are_read_as_people_type_them(read_calls):
    text = """Our calls

Office;Race;Winner;Dem votes;Rep votes
;Pennsylvania;Democrat;"3,000";1 000
President;me2;R;;
;GA;;;
Senate;PA;Independent;;
;ga-s3;GOP;;
Gov.;Georgia;dem;;
;ME-2;rep;;
Total;;;3000;1000
"""
    assert read_calls(text) == {
        "PA": RaceCall("dem", 0.75),
        "ME-2": RaceCall("rep"),
        "PA-S1": RaceCall("other"),
        "GA-S3": RaceCall("rep"),
        "GA-G": RaceCall("dem"),
    }


@given(st.integers(1000, 10**7), st.integers(1, 10**7), st.sampled_from(["{}", '"{:,}"', "{}.0"]))
def test_any_final_count_gives_its_two_party_share(read_calls, rep_votes, lead, pattern):
    dem_votes = rep_votes + lead
    text = f"race,winner,dem_votes,rep_votes\nPA,dem,{pattern.format(dem_votes)},{pattern.format(rep_votes)}"
    assert read_calls(text) == {"PA": RaceCall("dem", dem_votes / (dem_votes + rep_votes))}


@pytest.mark.parametrize("row", ["PA,,900,800,", "PA,rep,900,800,", "PA,dem,90,80,", "PA,dem,900,800,85%"])
def test_a_partial_count_is_refused_with_the_reason(read_calls, row):
    with pytest.raises(InputError, match=r"line 3: .*not a random sample"):
        read_calls(f"race,winner,dem_votes,rep_votes,percent_reporting\nGA,rep,800,900,100\n{row}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("state,winner\nPA,dem", "no column 'race'"),
        ("race,winner\nPX,dem", "'PX' is not a president race"),
        ("race,winner\nPA,leaning", "the winner is 'leaning'"),
        ("race,winner\nPA,dem\nPA,rep", "line 3: an earlier row"),
        ("race,winner,office\nGA,dem,senate", "Give GA-S2 or GA-S3"),
        ("race,winner,office\nGA,dem,king", "the office is 'king'"),
        ("race,winner,office\nGA-S3,dem,governor", "contradicts the office"),
        ("race,winner,dem_votes,rep_votes\nPA,dem,5000,", "Give both counts"),
        ("race,winner,dem_votes,rep_votes\nPA,dem,50.4,48.2", "not a number of votes"),
        ("race,winner,dem_votes,rep_votes\nPA,dem,3,458,229,3,377,674", "more cells than the header"),
        ("race,winner\n" + "PA,dem\n" * 2001, "which is the limit"),
    ],
    ids=lambda value: value[:24],
)
def test_an_invalid_file_is_refused_with_the_cause(read_calls, text, message):
    with pytest.raises(InputError, match=message):
        read_calls(text)


def test_a_race_outside_the_run_is_named_in_a_warning(read_calls, caplog):
    assert read_calls("race,winner\nUS,dem\nGA-S3,dem\nPA,dem", RACES[:3]) == {"PA": RaceCall("dem")}
    assert (
        "Line 2" in caplog.text and "Line 3 of the results is not used: the run has no senate" in caplog.text
    )
    with pytest.raises(InputError, match="needs an office"):
        read_calls("race,winner\nGA,dem", RACES[3:])


def test_a_missing_file_is_an_error():
    with pytest.raises(InputError, match=r"missing\.csv"):
        ResultsFile.read_path(Path("missing.csv"))
