"""Every option, declared once. `load_settings` reads `forecast.toml` and applies flags over it."""

import datetime as dt
import tomllib
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import Field, ValidationError, ValidationInfo, field_validator

from forecast.config.election import ModelSettings, Nominee, ParameterOverrides, PriorSettings, UnitCode
from forecast.config.indicators import ApprovalSettings, EconomySettings, GenericBallotSettings
from forecast.config.nightly import GateSettings
from forecast.config.polls import PollSettings
from forecast.config.races import Office, RaceSettings, RosterSettings
from forecast.config.section import LocalPath, Section
from forecast.config.site import SiteSettings
from forecast.config.stan import StanSettings
from forecast.errors import InputError

Engine = Literal["kalman", "stan"]
Preset = Literal["full", "linzer"]
Unskew = Literal["none", "carryover", "wdc", "ddc"]

DEFAULT_SETTINGS_PATH = Path("forecast.toml")
MAX_SETTINGS_BYTES = 2**20
MIDTERMS = (2018, 2022, 2026)


MODEL_SETTING_NAMES = (
    "engine",
    "preset",
    "offices",
    "unskew",
    "seed",
    "simulations",
    "electoral_votes",
    "prior",
    "model",
    "parameters",
)
"""The settings whose change is a change of model."""


class FitSettings(Section):
    """The settings that a fit depends on. A record stores them, so none may hold a path or a secret."""

    cycle: int = 2016
    """The election year."""
    as_of: dt.date | None = None
    """Only what was public on this day counts. Default: today in US Eastern time, or election day if past."""
    engine: Engine = "kalman"
    preset: Preset = "full"
    offices: tuple[Office, ...] = Field((), validate_default=True)
    """Default: the presidency, or both other offices in a midterm. Validation expands `all`."""
    unskew: Unskew = "none"
    seed: int = Field(270, ge=0, lt=2**31)
    simulations: int = Field(40_000, ge=10_000, le=1_000_000)
    nominees: tuple[Nominee, ...] | None = None
    """Replaces the bundled nominees of the cycle."""
    electoral_votes: dict[UnitCode, int] = {}
    """Changes to the table of electoral votes, by unit code. The total must stay 538."""
    prior: PriorSettings = PriorSettings()
    model: ModelSettings = ModelSettings()
    parameters: ParameterOverrides = {}
    """Replacements for fitted parameters, nested as in forecast.json."""
    races: tuple[RaceSettings, ...] = ()
    stan: StanSettings = StanSettings()

    @field_validator("cycle")
    @classmethod
    def _validate_cycle(cls, year: int) -> int:
        if year not in MIDTERMS and (year % 4 or not 2000 <= year <= 2096):
            raise ValueError(
                f"give a presidential election year from 2000 on, such as 2028, or one of the midterms {MIDTERMS}"
            )
        return year

    @field_validator("offices", mode="before")
    @classmethod
    def _resolve_offices(cls, given: Any, info: ValidationInfo) -> tuple[Office, ...]:
        """Return the run's offices. A presidential year includes the presidency, which decides a tied Senate."""
        requested = [
            str(name).strip().lower() for name in (given if isinstance(given, list | tuple) else [given])
        ]
        if unknown := [name for name in requested if name not in (*get_args(Office), "all")]:
            raise ValueError(f"'{unknown[0]}' is not an office; give president, senate, governor or all")
        cycle = info.data.get("cycle", 2028)
        is_linzer = info.data.get("preset") == "linzer"
        is_midterm = cycle in MIDTERMS
        if is_midterm and (is_linzer or requested == ["president"]):
            raise ValueError(
                f"{cycle} has no presidential election, which {'the linzer preset' if is_linzer else 'president'} needs"
            )
        others: tuple[Office, ...] = ("senate", "governor")
        if cycle < MIDTERMS[0] and set(requested) & set(others):
            raise ValueError(
                f"the Senate and the governors are forecast from {MIDTERMS[0]} on; for {cycle}, give --office president"
            )
        if "all" in requested or (is_midterm and not requested):
            requested = list(others) if cycle >= MIDTERMS[0] else []
        selected = tuple(office for office in others if office in requested and not is_linzer)
        return selected if is_midterm else ("president", *selected)

    @property
    def has_presidency(self) -> bool:
        return self.cycle not in MIDTERMS

    def list_model_differences(self, other: FitSettings) -> list[str]:
        """Return the names of the model settings whose values differ in `other`."""
        return [name for name in MODEL_SETTING_NAMES if getattr(self, name) != getattr(other, name)]


class Settings(FitSettings):
    """The top level of `forecast.toml`."""

    offline: bool = False
    history: LocalPath | None = None
    out: LocalPath = Path("_site")
    results: LocalPath | None = None
    """A file of calls and final counts."""
    polls: PollSettings = PollSettings()
    site: SiteSettings = SiteSettings()
    economy: EconomySettings = EconomySettings()
    approval: ApprovalSettings = ApprovalSettings()
    generic_ballot: GenericBallotSettings = GenericBallotSettings()
    roster: RosterSettings = RosterSettings()
    gate: GateSettings = GateSettings()

    def extract_fit_settings(self) -> FitSettings:
        return FitSettings(**{name: getattr(self, name) for name in FitSettings.model_fields})


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """Read `config`, or `forecast.toml` in the working directory, and apply each flag that is not None.

    A flag that is a dict is merged into the section of that name. Paths in the file are relative to the
    file, and paths in flags to the working directory.
    """
    path = config or DEFAULT_SETTINGS_PATH
    flags = {name: value for name, value in flags.items() if value is not None}
    file_values = _read_toml(path) if config or path.exists() else {}
    # The meaning of `offices` depends on the cycle and the preset, which a flag may change.
    offices = {"offices": file_values.pop("offices")} if "offices" in file_values else {}
    stored = _validate_settings(file_values, path)
    merged = {name: getattr(stored, name) for name in stored.model_fields_set} | offices
    for name, value in flags.items():
        merged[name] = dict(merged[name]) | value if isinstance(value, dict) and name in merged else value
    return _validate_settings(merged, None)


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_SETTINGS_BYTES + 1)
        if len(content) > MAX_SETTINGS_BYTES:
            raise InputError(f"{path} is over 1 MB, which is the limit for settings. Check the path.")
        return tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise InputError(
            f"Cannot read the settings file {path}: {error.strerror}. Check the path."
        ) from error
    except RecursionError:
        raise InputError(f"{path} nests its values too deeply. Check its brackets.") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}.") from error


def _validate_settings(values: dict[str, Any], path: Path | None) -> Settings:
    try:
        return Settings.model_validate(values, context={"directory": path.parent if path else ""})
    except ValidationError as error:
        messages = "; ".join(_format_error(detail["loc"], detail["msg"]) for detail in error.errors())
        raise InputError(f"Bad setting{f' in {path}' if path else ''}: {messages}") from None


def _format_error(location: tuple[int | str, ...], message: str) -> str:
    key = ".".join(str(part + 1) if isinstance(part, int) else part for part in location)
    return ": ".join(filter(None, [key, message.removeprefix("Value error, ")]))
