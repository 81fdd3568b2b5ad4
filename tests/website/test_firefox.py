"""The main pages in Firefox. Playwright cannot drive a stock Firefox, so a page in it does."""

import base64
import io
import json
import queue
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlencode

import pytest

from forecast.reports.formatting import format_odds
from tests.website.support import (
    PAGES,
    QuietHandler,
    assert_shows_map_colours,
    compute_conditional_odds,
    serve_directory,
)

PREFERENCES = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "focusmanager.testmode": True,
}


def collect_observations(executable, site_directory, work_directory):
    """Open firefox_driver.html in a copy of the site, and return the JSON that it posts."""
    posts = queue.Queue()

    class PostHandler(QuietHandler):
        def do_POST(self):
            posts.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_error(404)

    root = shutil.copytree(site_directory, work_directory / "site")
    shutil.copy(Path(__file__).with_name("firefox_driver.html"), root)
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in PREFERENCES.items())
    (work_directory / "user.js").write_text("\n".join(lines))
    with serve_directory(root, PostHandler) as url:
        driver_url = f"{url}firefox_driver.html?{urlencode({'pages': json.dumps(PAGES)})}"
        with subprocess.Popen([executable, "--headless", "--profile", work_directory, driver_url]) as process:
            try:
                return posts.get(timeout=300)
            finally:
                process.terminate()


def test_the_main_pages_work_in_firefox(replay_site, tmp_path):
    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    if not executable:
        pytest.skip("needs Firefox")
    observations = collect_observations(executable, replay_site.directory, tmp_path)
    png = observations.pop("png", "")
    row_count = len(
        replay_site.result.polls.query("state == 'VA' and '2016-10-01' <= end_date <= '2016-10-31'")
    )
    assert observations == {
        "pages": {path: {"overflow": 0, "blank_charts": 0, "unready_tables": 0} for path in PAGES},
        "what_if": format_odds(compute_conditional_odds(replay_site, {"FL": "dem"}, -2)[0]["p_dem"]),
        "focused_state": "states/AK/index.html",
        "ledger": f"Showing {min(row_count, 30)} of {row_count} rows.",
    }
    assert_shows_map_colours(io.BytesIO(base64.b64decode(png)))
