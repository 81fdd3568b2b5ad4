"""Sources of the national indicators that a forecast of a coming election fetches."""

from pydantic import Field, field_validator

from forecast.config.section import Section

FRED_CSV_URL = "https://fred.stlouisfed.org/graph/fredgraph.csv?id={series}"
FRED_API_URL = "https://api.stlouisfed.org/fred/series/observations?series_id={series}&file_type=json"
APPROVAL_URL = "https://www.nytimes.com/newsgraphics/polls/approval/president.csv"
GENERIC_BALLOT_URL = "https://www.nytimes.com/newsgraphics/polls/house.csv"
_HTTP_PREFIXES = ("http://", "https://")


class EconomySettings(Section):
    """The source of the economic series."""

    fetch: bool = True
    """Whether to fetch them. If not, the last stored or bundled figures are used."""
    url: str = Field(FRED_CSV_URL, repr=False)
    """The address of a series as CSV, with `{series}` where its FRED id goes."""
    api_url: str = Field(FRED_API_URL, repr=False)
    """The address of a series in FRED's API, which is tried first when `FRED_API_KEY` is set."""
    deadline: float = Field(30, gt=0, le=600)
    """The seconds that one series may take at one address, with its retries."""

    @field_validator("url", "api_url")
    @classmethod
    def _validate_url(cls, url: str) -> str:
        if not url.startswith(_HTTP_PREFIXES) or "{series}" not in url:
            raise ValueError("give an http(s) address that contains {series}")
        return url


class PollFeedSettings(Section):
    """The source of the polls behind one average."""

    fetch: bool = True
    """Whether to fetch them. If not, the last good copy, the last record or the bundled average is used."""
    url: str = Field(repr=False)
    """The address of a public feed. Its polls are published."""
    deadline: float = Field(30, gt=0, le=600)
    """The seconds that the feed may take, over all its pages and retries."""

    @field_validator("url")
    @classmethod
    def _validate_url(cls, url: str) -> str:
        if not url.startswith(_HTTP_PREFIXES):
            raise ValueError("give an http(s) address")
        if "${" in url:
            raise ValueError("give a feed that needs no key, because its polls are published")
        return url


class ApprovalSettings(PollFeedSettings):
    """The source of the presidential approval polls."""

    url: str = Field(APPROVAL_URL, repr=False)


class GenericBallotSettings(PollFeedSettings):
    """The source of the generic-ballot polls."""

    url: str = Field(GENERIC_BALLOT_URL, repr=False)
