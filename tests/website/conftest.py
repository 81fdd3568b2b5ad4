"""Real sites, served under sub-paths, and one browser."""

from contextlib import ExitStack

import pytest

from tests.website import support


@pytest.fixture(scope="session")
def build_site(tmp_path_factory):
    """A function of (name, run) that calls `run(output_directory)` and serves the site under `/name/`."""
    root = tmp_path_factory.mktemp("sites")
    with support.serve_directory(root) as url:
        yield lambda name, run: support.BuiltSite(root / name, f"{url}{name}/", run(root / name))


@pytest.fixture(scope="session")
def replay_site(build_site):
    """The eve of the 2016 election."""
    options = {"cycle": 2016, "simulations": 10_000}
    return build_site("repo-name", lambda out: support.run_on_date("2027-01-02", out=out, **options))


@pytest.fixture(scope="session")
def empty_site(build_site):
    """2028, live, with no polls and no nominees."""
    options = {"cycle": 2028, "polls": {"sources": []}, "simulations": 10_000}
    return build_site("empty", lambda out: support.run_on_date("2027-01-02", out=out, **options))


@pytest.fixture(scope="session")
def edge_case_site(build_site, tmp_path_factory):
    return build_site(
        "edge", lambda out: support.run_edge_case_campaign(tmp_path_factory.mktemp("nights"), out)
    )


@pytest.fixture(scope="module")  # While Playwright runs, no other test can start an event loop.
def browser():
    with support.launch_chromium() as chromium:
        if not chromium:
            pytest.skip("needs Chromium: install it, or run `playwright install --with-deps chromium`")
        yield chromium


@pytest.fixture(scope="module")
def shared_page(browser):
    """One tab for a module's tests, because opening one costs more than most tests do."""
    return browser.new_page()


@pytest.fixture
def open_page(browser, shared_page):
    """A function that opens a page. A console error, a failed request or one outside the site fails the test."""
    errors, cleanup = [], ExitStack()

    def navigate_to(site, path="", *, width=1280, color_scheme="light", now=None, from_disk=False, **options):
        base_url = f"{site.directory.as_uri()}/" if from_disk else site.url
        page = cleanup.enter_context(browser.new_page(**options)) if options or now else shared_page
        page.goto("about:blank")
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=color_scheme, media="screen")
        page.errors = errors
        if now:
            page.clock.set_fixed_time(now)
        allowed_prefixes = (base_url, "blob:", "data:")
        listeners = {
            "console": lambda message: message.type in ("error", "warning") and errors.append(message.text),
            "pageerror": lambda error: errors.append(error.stack),
            "request": lambda request: request.url.startswith(allowed_prefixes) or errors.append(request.url),
            "response": lambda response: response.status >= 400 and errors.append(response.url),
        }
        for event, listener in listeners.items():
            page.on(event, listener)
            cleanup.callback(page.remove_listener, event, listener)
        page.goto(base_url + path)
        return page

    with cleanup:
        yield navigate_to
    assert not errors
