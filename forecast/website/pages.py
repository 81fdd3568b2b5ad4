"""The records through which a provider module adds pages to the site."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from forecast.elections.states import PLACE_NAMES
from forecast.reports.downloads import DataFile
lazy from forecast.reports.report import ForecastReport


@dataclass(frozen=True)
class ShareCard:
    """The content of a page's link-preview image. The date and the run's labels are added to it."""

    subject: str
    """What is forecast, such as `2028 Senate forecast`."""
    headline: str
    """Such as `Ohio: the Republican wins 71 in 100`. It is also the page's description."""
    p_dem: float
    p_rep: float
    dem_label: str = "Democrat"
    rep_label: str = "Republican"


@dataclass(frozen=True)
class Page:
    """One rendered file of the site."""

    path: str
    """Relative to the site's root, such as `senate/GA-S3/index.html`."""
    template: str
    context: Mapping[str, Any] = frozendict()
    """The template's own variables. `chart_data` is available to scripts as `Site.data`."""
    menu_label: str | None = None
    """The text of the page's link in the menu, if it has one."""
    search_name: str | None = None
    """The name under which the masthead's search offers the page."""
    race_key: str | None = None
    """The race whose editor's notes the page shows: `PA`, `US`, `GA-S3`, `GA-G`, `senate` or `governor`."""
    card: ShareCard | None = None
    """The page's own link preview. In a midterm, the first page with a card gives the site its headline."""
    front_template: str | None = None
    """A template that is rendered with `context` as a section of the front page. It loads no script."""
    styles: tuple[str, ...] = ()
    """Further style sheets, as paths under assets/. With `front_template`, the front page loads them too."""
    data_scripts: Mapping[str, Callable[[], Any]] = frozendict()
    """Large JSON values by name. Each is written as `assets/NAME.js`, a script that sets `Site.NAME`."""

    @property
    def root(self) -> str:
        """The relative URL of the site's root, such as `../../`."""
        return "../" * self.path.count("/")

    @property
    def is_other_office(self) -> bool:
        """Whether the page is about the Senate or governors, to which the presidential labels do not apply."""
        return bool(self.race_key) and self.race_key not in PLACE_NAMES

    @property
    def card_name(self) -> str:
        """The path under assets/ of the page's link preview."""
        slug = self.path.removesuffix("index.html").strip("/").replace("/", "-")
        return f"cards/{slug}.png" if self.card else "preview.png"


class PageProvider(Protocol):
    """A module that contributes to the site. Both functions return nothing for a report without its subject."""

    def build_pages(self, report: ForecastReport, /) -> Iterable[Page]: ...

    def build_data_files(self, report: ForecastReport, /) -> Iterable[DataFile]: ...
