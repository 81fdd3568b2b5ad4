from pathlib import Path

import pytest

from forecast.config.settings import load_settings
from forecast.errors import InputError


def test_flags_override_the_file_and_each_path_is_read_from_where_it_was_written(tmp_path):
    file = tmp_path / "forecast.toml"
    file.write_text('cycle = 2020\nseed = 1\nhistory = "records"\n[prior]\nnational_sd = 0.03\n', "utf-8-sig")
    loaded = load_settings(file, seed=2, cycle=None, out=Path("public"), prior={"national_share": 0.5})
    assert (loaded.cycle, loaded.seed, loaded.history, loaded.out) == (
        2020,
        2,
        tmp_path / "records",
        Path("public"),
    )
    assert (loaded.prior.national_share, loaded.prior.national_sd) == (0.5, 0.03)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cycel = 2020", "unknown key 'cycel'; did you mean 'cycle'"),
        ("[prior]\nnational_shar = 0.5", "prior: unknown key 'national_shar'; did you mean 'national_share'"),
        ("[prior]\nnational_share = 52", "prior.national_share"),
        ("[site]\nicon = 1", "unknown key 'icon'; the keys here are .*title"),
        ("national_share = 0.5", "unknown key 'national_share'; it belongs under 'prior'"),
        ("cycle = 2019", "election year"),
        ('engine = "gibbs"', "'kalman' or 'stan'"),
        ('[[nominees]]\nparty = "dem"\nname = "Democrat A"', "nominees.1.date"),
        ("cycle = ", "not valid TOML"),
        pytest.param(
            "seed = " + "[" * 1000 + "]" * 1000, "nests its values too deeply", id="nested 1,000 deep"
        ),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, message):
    (tmp_path / "forecast.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_settings(tmp_path / "forecast.toml")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.toml"):
        load_settings(tmp_path / "absent.toml")
