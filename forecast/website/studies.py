"""A study's files: its tables as CSV, and for the unskewing study a page of charts."""

import json
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from forecast.config.site import SiteSettings
from forecast.elections.states import PLACE_NAMES
from forecast.io.csv_export import format_csv
from forecast.resources import get_resource_directory
from forecast.studies.unskew.study import UnskewStudy
from forecast.website.output_directory import replace_output
from forecast.website.palette import build_themes
from forecast.website.render import Renderer

SITE_ASSETS = ("page.css", "figures.css", "icon.svg", "charts/chart.js", "charts/export.js")
VENDOR_ASSETS = ("d3.js", "sans.woff2", "serif.woff2", "LICENSE-d3.txt", "LICENSE-fonts.txt")
DEFECT_CHART_COLUMNS = ["state", "pollster", "error", "ddc", "wdc"]


def write_study(files: Mapping[str, bytes], out: Path, study: str) -> None:
    """Replace that study's files in `out`, and no others."""
    replace_output(out, files, kind=study)


def build_csv_files(tables: Mapping[str, pd.DataFrame]) -> dict[str, bytes]:
    """Return each table as CSV, to six significant figures."""
    return {f"{name}.csv": format_csv(_round_table(table)).encode() for name, table in tables.items()}


def build_unskew_files(study: UnskewStudy, settings: SiteSettings) -> dict[str, bytes]:
    """Return the tables and the page, which opens from disk and loads nothing from elsewhere."""
    tables = study.tables | {"defects": study.tables["defects"][DEFECT_CHART_COLUMNS]}
    records = {
        name: json.loads(_round_table(table).to_json(orient="records", double_precision=15))
        for name, table in tables.items()
    }
    themes = build_themes(settings.dem_colour, settings.rep_colour, settings.accent_colour)
    renderer = Renderer(None, {"themes": themes, "site": settings, "place_names": PLACE_NAMES})
    site = get_resource_directory("site")
    templates = get_resource_directory("templates") / "studies"
    assets = {
        name: (site / name).read_bytes() for name in (*SITE_ASSETS, *(f"vendor/{v}" for v in VENDOR_ASSETS))
    }
    assets |= {name: (templates / name).read_bytes() for name in ("unskew.js", "unskew.css")}
    assets["theme.css"] = renderer.render_template("theme.css").encode()
    page = renderer.render_template("studies/unskew.html", study=study, tables=records)
    return (
        build_csv_files(study.tables)
        | {"index.html": page.encode()}
        | {f"assets/{name}": content for name, content in assets.items()}
    )


def _round_table(table: pd.DataFrame) -> pd.DataFrame:
    floats = table.select_dtypes("float64")
    return table.assign(
        **{str(name): floats[name].map(lambda value: float(f"{value:.6g}")) for name in floats}
    )
