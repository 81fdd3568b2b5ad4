"""Search, the ledger's filters, state in the URL, and keyboard focus."""

import pytest
from playwright.sync_api import expect

READ_CONTROLS_AND_CONTENT = """() => [
    location.hash,
    [...document.querySelectorAll("main input, main select")].map((control) => control.value),
    [...document.querySelectorAll("[aria-pressed=true], [aria-sort]")].map((control) => control.textContent),
    document.querySelector("main").innerText,
]"""


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Carolina", ["North Carolina", "South Carolina"]),
        ("dakota", ["North Dakota", "South Dakota"]),
        ("New", ["New Hampshire", "New Jersey", "New Mexico", "New York"]),
    ],
)
def test_an_ambiguous_search_offers_a_choice(open_page, empty_site, query, expected):
    page = open_page(empty_site, "method/", width=320)
    page.fill("#search input", query)
    page.press("#search input", "Enter")
    choices = page.locator(".search-choices a").all_inner_texts()
    assert sorted(choices) == expected
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(choices[1])


def test_the_ledgers_search_and_filters_select_exactly_their_rows(open_page, replay_site):
    ledger = replay_site.result.polls
    state, end_date = ledger["state"], ledger["end_date"]
    month = end_date.dt.strftime("%Y-%m")
    expected_rows = {
        "q=Kansas": state == "KS",
        "q=virginia": state == "VA",
        "q=West+Virginia": state == "WV",
        "q=Mar+2016": month == "2016-03",
        "q=October+2016": month == "2016-10",
        "q=2016-10-03": end_date == "2016-10-03",
        "q=ohio+sept.+2016": (state == "OH") & (month == "2016-09"),
        "q=maine": state.str.startswith("ME"),
        "race=ME": state == "ME",
        "from=2016-07-01&to=2016-07-31&race=US": (month == "2016-07") & (state == "US"),
        "status=Outlier": ledger["outlier"],
    }
    page = open_page(replay_site, "polls/")
    for fragment, is_expected in expected_rows.items():
        page.goto(f"{replay_site.url}polls/#{fragment}")
        expect(page.locator("#ledger-count"), fragment).to_contain_text(f"of {is_expected.sum():,} row")

    page.click("#ledger-reset")
    page.select_option("#ledger-firm", "YouGov")
    page.select_option("#ledger-race", label="Ohio")
    page.fill("#ledger-from", "2016-10-01")
    is_expected = (ledger["pollster_group"] == "YouGov") & (state == "OH") & (end_date >= "2016-10-01")
    expect(page.locator("#ledger-count")).to_contain_text(f"of {is_expected.sum()} row")


def test_each_pollsters_link_selects_only_that_firms_rows(open_page, replay_site):
    page = open_page(replay_site, "pollsters/")
    links = page.locator("#pollster-table tbody a").evaluate_all(
        "all => all.map((a) => [a.textContent, a.hash])"
    )
    page.goto(replay_site.url + "polls/")
    count_rows = """(links) => Object.fromEntries(links.map(([name, hash]) => {
        Site.state.update(Object.fromEntries(new URLSearchParams(hash.slice(1))));
        const { textContent } = document.getElementById("ledger-count");
        return [name, Number(textContent.match(/of ([\\d,]+)/)[1].replace(",", ""))];
    }))"""
    row_counts = replay_site.result.polls["pollster_group"].value_counts()
    assert page.evaluate(count_rows, links) == {name: row_counts[name] for name, _ in links}


def change_ledger(page):
    page.fill("#ledger-search", "ohio")
    page.fill("#ledger-to", "2016-10-31")
    page.click("#ledger-status [value=Used]")
    page.click("#ledger-more")


def change_front_page(page):
    page.click("#map-view [value=tiles]")
    page.click("#state-table th:nth-child(2) button")
    page.fill("#states .filter", "new")
    page.click("#picker [value=FL]")
    page.press("#miss", "ArrowLeft")


@pytest.mark.parametrize(("path", "change_controls"), [("polls/", change_ledger), ("", change_front_page)])
def test_url_controls_and_content_agree_after_back_reload_and_the_skip_link(
    open_page, replay_site, path, change_controls
):
    page = open_page(replay_site, path)

    def read_state():
        expect(page.get_by_text("Loading the simulations")).to_have_count(0)
        return page.evaluate(READ_CONTROLS_AND_CONTENT)

    initial_state = read_state()
    change_controls(page)
    changed_state = read_state()
    assert all(before != after for before, after in zip(initial_state, changed_state, strict=True))
    page.get_by_role("link", name="Method").click()
    page.go_back()
    assert read_state() == changed_state
    page.reload()
    assert read_state() == changed_state
    page.press(".skip", "Enter")
    expect(page.locator("main")).to_be_focused()
    assert read_state() == changed_state
    page.evaluate(
        "new Promise((resolve) => { addEventListener('hashchange', resolve); location.hash = 'main'; })"
    )
    assert read_state()[1:] == initial_state[1:]


def test_each_map_and_table_is_one_tab_stop(open_page, replay_site):
    page = open_page(replay_site)
    count_stops = """(root) => [...root.querySelectorAll("a[href], button, input, summary, [tabindex]")]
        .filter((element) => element.tabIndex >= 0 && element.checkVisibility()).length"""
    assert page.locator("#map-chart, #picker, #states .scroller").evaluate_all(
        f"all => all.map({count_stops})"
    ) == [1, 1, 1]
    assert max(page.locator("table").evaluate_all(f"all => all.map({count_stops})")) == 1
    assert page.locator("body").evaluate(count_stops) < 50

    page.focus("#map-chart a[tabindex='0']")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#map-chart .tip")).to_contain_text("Alaska")
    page.keyboard.press("Tab")
    expect(page.locator("#map .chart-tools button").first).to_be_focused()
    page.keyboard.press("Shift+Tab")
    expect(page.locator("#map-chart a[href*='/AK/']")).to_be_focused()


@pytest.mark.parametrize(("path", "button"), [("", "#states .more"), ("polls/#race=DE", "#ledger-more")])
def test_the_focus_stays_on_the_button_that_shows_all_rows(open_page, replay_site, path, button):
    page = open_page(replay_site, path)
    row_count = page.locator("tbody tr:visible").count()
    page.press(button, "Enter")
    assert page.locator("tbody tr:visible").count() > row_count
    expect(page.locator(button)).to_be_focused()
    expect(page.locator(button)).to_be_in_viewport()
