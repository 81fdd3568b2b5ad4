"""The sections that say why a forecast moved."""

import re

from playwright.sync_api import expect

from forecast.reports.formatting import format_signed
from tests.website.support import MARKUP


def assert_causes_shown(page, movement, titles):
    steps = {step.cause: step for step in movement.steps}
    for cause, title in titles.items():
        assert steps[cause].dem_share != 0
        cells = page.locator("#causes tr", has_text=title).locator(".number").all_inner_texts()
        assert [cells[0], cells[-1]] == [
            format_signed(100 * steps[cause].p_dem),
            format_signed(200 * steps[cause].dem_share, 2),
        ]


def test_s4_revised_and_removed_polls_and_a_model_change_are_shown_with_their_effects(
    open_page, edge_case_site
):
    page = open_page(edge_case_site)
    titles = {
        "new_polls": "New polls (1)",
        "revised_polls": "Revised polls (1)",
        "removed_polls": "Removed polls (1)",
        "model": "Changes to the model",
    }
    assert_causes_shown(page, edge_case_site.forecast.movement, titles)
    for title in ("Revised polls", "Removed polls"):  # Each took away a Democratic lead.
        expect(page.locator("#causes tr", has_text=title).locator(".number").last).to_contain_text("−")
    expect(page.locator("#movement h3")).to_have_text(["1 new poll", "1 revised poll", "1 removed poll"])
    expect(page.locator("#removed-polls tbody")).to_contain_text(
        re.compile("Vanishing Polls.*55–41", re.DOTALL)
    )
    expect(page.locator("#revised-polls tbody")).to_contain_text(
        re.compile("Second Thoughts.*46–49", re.DOTALL)
    )
    expect(page.locator("#new-polls tbody")).to_contain_text(MARKUP)
    expect(page.locator(".marks li").last).to_contain_text(re.compile(r"Sep 10, 2028 The model changed.*\d"))
    expect(page.locator("#history-chart .badge").last).to_have_text(str(page.locator(".marks li").count()))
    expect(page.locator(".tag")).to_have_text(["Unskewed polls"])


def test_named_polls_say_whom_they_helped_and_their_count_agrees_with_the_total(open_page, replay_site):
    page, movement = open_page(replay_site, "states/PA/"), replay_site.report.places["PA"].movement
    polls = [poll for poll in movement.polls if poll.change == "new"]
    (total,) = (step.polls for step in movement.steps if step.cause == "new_polls")
    assert len(polls) < total
    expect(page.locator("#movement h2")).to_have_text("Why it moved this week")
    expect(page.locator("#movement h3").first).to_contain_text(f"{len(polls)} of the {total:,} new polls")
    assert_causes_shown(page, movement, {"new_polls": f"New polls ({total:,})"})
    assert page.locator("#new-polls .effect").all_text_contents() == [
        f"{abs(200 * poll.effect):.2f} toward {'Clinton' if poll.effect > 0 else 'Trump'}" for poll in polls
    ]
