import re
import shlex

import pytest

from amoeboid.catalogue import ANALYSES
from amoeboid.cli import main
from tests.browser.driver import CHECKOUT

DOCS = CHECKOUT / "docs"
PAGES = [CHECKOUT / "README.md", CHECKOUT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]


def examples(page):
    return dict(re.findall(r"```(sh|python)\n(.*?)```", page.read_text("utf-8"), re.S))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_scripting_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = examples(DOCS / "scripting.md")
    for line in blocks["sh"].splitlines():
        assert main(shlex.split(line)[1:]) == 0
    exec(blocks["python"], scope := {})
    assert pytest.approx(1.0798, abs=1e-4) == scope["fit"].J


@pytest.mark.parametrize("guide", sorted((DOCS / "guides").glob("*.md")), ids=lambda guide: guide.stem)
def test_a_guide_prints_the_answer_that_it_quotes(guide, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for line in examples(guide)["sh"].splitlines():
        _, *arguments = shlex.split(line)
        assert main([*arguments, "--no-figures"] if arguments[0] == "run" else arguments) == 0
    (quoted,) = re.findall(r"^> (.*)", guide.read_text("utf-8"), re.M)
    assert quoted.strip("… ") in capsys.readouterr().out


def test_links_lead_somewhere():
    links = [
        (page, page.parent / path if path else page, anchor)
        for page in PAGES
        for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8"))
    ]
    assert links
    broken = [
        (page.name, target.name, anchor)
        for page, target, anchor in links
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_no_method_has_a_link_since_the_dashboard_could_not_follow_it():
    assert [name for name, analysis in ANALYSES.items() if re.search(r"\]\([\w./#-]+\)", analysis.method)] == []
