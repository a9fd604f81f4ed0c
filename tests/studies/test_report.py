import csv
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

import regretless as rl
from regretless.studies.design import Design

EXAMPLES = Path(__file__).parents[2] / "examples"
NAME = "=<script>document.title='run'</script> $x^$ ../é"
FILE = f"""
rounds = [50, 200]
runs = 5
algorithms = ["ucb1", {{ name = "exp3", rate = [0.01, 0.1] }}]
[[environments]]
name = "{NAME}"
means = [0.4, 0.5]
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "s.toml").write_text(FILE, encoding="utf-8-sig")
    return rl.study(folder / "s.toml", folder / "out")


def test_names_stay_text_in_figures_and_tables(study):
    drawings = list(study.folder.glob("figures/*.svg"))
    kinds = sorted(path.name.partition("-")[0] for path in drawings)
    assert kinds == ["differences", "growth", "regret", "regret", "sensitivity"]
    for path in drawings:
        assert "=<script>document.title" in "".join(ElementTree.parse(path).getroot().itertext())
        assert b"/FontFile2" in path.with_suffix(".pdf").read_bytes()
    with (study.folder / "tables" / "results.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert rows[0]["environment"] == f"'{NAME} (rounds=50)"
    means = [found["regret"]["mean"] for found in study.results]
    assert [float(row["regret_mean"]) for row in rows] == means
    assert (study.folder / "study.toml").read_text(encoding="utf-8") == FILE


def test_the_page_stands_alone_in_a_browser(study, tmp_path, unavailable):
    from playwright.sync_api import Error, sync_playwright

    alone = Path(shutil.copy(study.report, tmp_path))
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        except Error:
            unavailable("needs Chromium")
        page = browser.new_page(viewport={"width": 400, "height": 800})
        page.goto(alone.as_uri())
        assert (page.title(), page.locator("h2").first.inner_text()) == ("s", NAME)
        assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 5
        assert page.evaluate("document.documentElement.scrollWidth") == 400


def test_a_new_report_removes_old_figures_and_nothing_else(study, small, tmp_path):
    out = shutil.copytree(study.folder, tmp_path / "out")
    (out / "figures" / "mine.svg").touch()
    rl.study(small | {"runs": 1, "algorithms": "exp3"}, out)
    assert sorted(path.name for path in out.glob("figures/*.svg")) == [
        "mine.svg",
        "regret-close.svg",
    ]


def test_the_command_prints_only_json(command, tmp_path):
    (tmp_path / "s.toml").write_text(
        f"runs = 4\nalgorithms = 'exp3'\n[[environments]]\nfile = '{EXAMPLES / 'headlines.csv'}'"
    )
    printed = json.loads(command("study", "s.toml", "--out", "a/b", "--json").stdout)
    assert len(printed["results"]) == 24
    assert printed["results"][0].keys() >= {"environment", "algorithm", "regret", "bound", "pulls"}
    assert "24 tests" in (tmp_path / printed["report"]).read_text(encoding="utf-8")


def test_the_archive_is_played_at_its_real_traffic(data):
    file = data / "upworthy" / "counts.csv"
    [scene] = Design({"algorithms": "uniform", "environments": {"file": file}}).scenes
    assert len(scene.jobs) == 2437
    assert sum(job.rules.rounds for [job] in scene.jobs.values()) == 40_777_825


@pytest.mark.slow
def test_the_example_agrees_with_zimmert_and_seldin(run):
    study = run(EXAMPLES / "tsallis_inf.toml")
    means = {(row["environment"], row["algorithm"]): row["regret"]["mean"] for row in study.results}
    powers = {(row.environment, row.algorithm): row.exponent for row in study.growths}
    steady, jumping = "stochastic (arms=32)", "constrained (arms=32)"
    for rival in ("ucb1", "exp3:anytime=true"):
        assert means[steady, "tsallis-inf"] < means[steady, rival] / 2
    assert min(powers[jumping, "ucb1"], powers[jumping, "thompson"]) > 0.8
    assert powers[jumping, "tsallis-inf"] < 0.35
