import shutil

import pytest
from live.helpers import ADMIN, DECIDE, TOKENS, bearer, play
from playwright.sync_api import expect, sync_playwright

import regretless as rl

MARKUP = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=120_000)


class Unimported(rl.Exp3):
    """The service does not know this one."""


@pytest.fixture
def page(unavailable):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        unavailable("needs Chromium: source .ci/services")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_default_timeout(120_000)
        yield page


def test_from_signing_in_to_pausing_an_arm(page, serve, sqlite, clock):
    rates = {"plain": 0.1, "bold": 0.5, MARKUP: 0.1, "long" * 50: 0.1}
    experiment = rl.Experiment.create(sqlite, "headline", list(rates), seed=1)
    play(experiment, rates, 40, clock)
    rl.Experiment.create(sqlite, "unstarted", 2)
    rl.Experiment.create(sqlite, "own", 2, Unimported())
    server, requests, faults = serve(sqlite, **TOKENS), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "status of 40" in line.text or faults.append(line.text))

    page.goto(server.url)
    for token, words in [("wrong", "not valid"), (DECIDE, "needs the admin token"), (ADMIN, "")]:
        page.get_by_label("Admin token").fill(token)
        page.get_by_role("button", name="Sign in").click()
        expect(page.locator("#problem")).to_contain_text(words)
    expect(page.get_by_text("Cannot open 'own'")).to_contain_text("--import")
    assert 'experiment="headline"' in server.http.get("/metrics", headers=bearer(ADMIN)).text
    page.get_by_role("link", name="unstarted").click()
    expect(page.get_by_text("Nothing to show yet")).to_have_count(2)
    page.go_back()
    page.get_by_role("link", name="headline").click()

    expect(page.locator(".sentence")).to_have_text(experiment.report().sentence)
    expect(page.locator(".sentence")).to_contain_text("bold is the winner")
    expect(page.get_by_role("img", name="Estimated reward").locator("polygon")).to_have_count(4)
    assert page.get_by_role("img", name="Share of traffic").locator("rect").count() > 40
    expect(page.get_by_role("rowheader").nth(2)).to_contain_text(MARKUP)
    assert page.locator("main img").count() == 0

    page.set_viewport_size({"width": 360, "height": 700})
    page.get_by_role("button", name=f"Pause {MARKUP}").click()
    expect(page.get_by_role("button", name=f"Resume {MARKUP}")).to_be_focused()
    assert experiment.choose().probabilities[2] == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    assert not faults
    assert all(url.startswith(server.url) and ADMIN not in url for url in requests)
