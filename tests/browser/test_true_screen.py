"""What is on the screen follows from the address and the stored result, whatever led there."""

import random

import amoeboid
from amoeboid.catalogue import ANALYSES

THRESHOLDS = {"alpha": ["0.0001", "0.0025", "0.05", "0.25"], "min_effect": ["0", "0.125", "0.3", "2"]}
JUDGED = [
    analysis
    for analysis in ANALYSES.values()
    if any(spec.metadata["instant"] and spec.name in ("sectors", *THRESHOLDS) for spec in analysis.options.offered())
]
CALLBACKS = "**/_dash-update-component*"
LEAST = ("simulations", "maps", "max_points")  # the quickest results serve as well
FOLDS = "which => [...document.querySelectorAll(`#sections ${which}`)].map(fold => fold.dataset.fold)"
OPEN_ONLY = "keys => document.querySelectorAll('#sections details').forEach(d => d.open=keys.includes(d.dataset.fold))"
# Hidden text counts too: nothing old may wait inside a fold.
SCREEN = """() => {
    const text = node => node.matches?.('.dash-graph, .ag-root-wrapper') ? '' :
        node.nodeType === Node.TEXT_NODE ? node.data : [...node.childNodes].map(text).join('');
    const numbers = (key, value) => (key[0] === '_' ? undefined : value);
    const cards = [...document.querySelectorAll('#sections .card')].map(card => ({
        kind: card.tagName, text: text(card),
        figures: [...card.querySelectorAll('.js-plotly-plot')].map(plot => [
            JSON.stringify(plot.data, numbers), plot.layout.yaxis?.ticktext, plot.layout.shapes?.length]),
        cells: [...card.querySelectorAll('.ag-row[row-index="0"] [col-id=c0], .ag-row[row-index="0"] [col-id=c1]')]
            .map(cell => cell.textContent).sort(),
        rows: card.querySelector('[aria-rowcount]')?.ariaRowCount,
    }));
    return {address: location.href, answer: text(document.getElementById('answer')), cards};
}"""


def screen(visitor):
    visitor.page.wait_for_function(
        """() => [...document.querySelectorAll('.ag-root-wrapper')]
            .every(grid => grid.querySelector('.ag-cell, .ag-overlay-no-rows-center'))"""
    )
    return visitor.page.evaluate(SCREEN)


def change_at_random(visitor, chance):
    page = visitor.page
    boxes = page.locator(".sectors input").all()
    for box in chance.sample(boxes, len(boxes))[:2]:
        if not box.is_checked() or sum(other.is_checked() for other in boxes) > 1:
            box.click()
    for option, values in THRESHOLDS.items():
        if (box := page.locator(f"[data-option={option}] input[type=text]")).is_visible():
            box.fill(chance.choice(values))
            box.press("Enter")


def test_any_changes_of_sectors_and_thresholds_end_in_the_screen_of_a_reload(visitor, tmp_path):
    page, chance, datasets, figures = visitor.page, random.Random(0), {}, 0
    visitor.settle()
    for analysis in JUDGED:
        demo = "tcells" if analysis.demo == "surfaces" else analysis.demo
        if demo == "tcells" and not datasets:
            amoeboid.Project(imported=amoeboid.simulate(demo, cells=5, frames=70)).save(tmp_path / "few.amoeboid")
            visitor.upload(tmp_path / "few.amoeboid")
            visitor.confirm()
            datasets[demo] = page.url.partition("?")[2]
        quick = [f"{spec.name}={spec.metadata['low']}" for spec in analysis.options.offered() if spec.name in LEAST]
        quick += ["models=false"] * (analysis.name == "compare")
        address = "&".join([f"{analysis.name}?{datasets.get(demo, f'demo={demo}')}", *quick])
        page.evaluate("window.left = document.querySelector('#page h1')")
        page.evaluate("address => dash_clientside.set_props('destination', {data: {address}})", address)
        page.wait_for_function("() => !window.left.isConnected")
        assert visitor.settle() == "done", (address, visitor.answer)
        folds = page.evaluate(FOLDS, "details")
        opened = chance.sample(folds, min(2, len(folds)))
        for kept_open in (opened, opened[:1]):  # one is closed again, and must not keep what it showed
            page.evaluate(OPEN_ONLY, kept_open)
            change_at_random(visitor, chance)
        assert visitor.settle() == "done"
        changed, opened = screen(visitor), page.evaluate(FOLDS, "details[open]")
        page.reload()
        assert visitor.settle() == "done"
        page.evaluate(OPEN_ONLY, opened)
        visitor.settle()
        reloaded = screen(visitor)
        for card, fresh in zip(changed.pop("cards"), reloaded.pop("cards"), strict=True):
            assert card == fresh, page.url
            figures += len(card["figures"])
        assert changed == reloaded
    assert figures > len(JUDGED)


def test_a_cut_connection_shows_and_the_page_catches_up(visitor):
    page = visitor.page

    def type_while_cut(option, text, fail, answered):
        """The connection is cut after `answered` requests, and mended once the page has said so."""
        passing = iter([lambda route: route.continue_()] * answered)
        page.route(CALLBACKS, lambda route: next(passing, fail)(route))
        box = page.locator(f"[data-option={option}] input[type=text]")
        box.fill(text)
        box.press("Enter")
        page.wait_for_selector("#connection")
        state = page.get_attribute("#live", "data-state")
        assert page.evaluate("getComputedStyle(document.querySelector('.results')).opacity") == "0.35"
        page.unroute(CALLBACKS)
        page.wait_for_selector("#connection", state="detached")
        assert visitor.settle() == "done"
        return state

    visitor.open("direction?demo=chemotaxis")
    assert type_while_cut("target", "5,7", lambda route: route.abort(), answered=1) in ("waiting", "running")
    assert type_while_cut("alpha", "0.0025", lambda route: route.fulfill(status=502), answered=0) == "done"
    caught_up = screen(visitor)
    assert caught_up["address"].endswith("&alpha=0.0025&target=5.0,7.0")
    page.click("#side a.current")
    page.reload()
    visitor.settle()
    assert screen(visitor) == caught_up
    visitor.problems[:] = [problem for problem in visitor.problems if "Failed to load resource" not in problem]

    for typed in ("0.0001", "0.25"):
        visitor.fill("alpha", typed)
        assert f"alpha={typed}&" in page.url
    page.locator("[data-option=alpha] [type=range]").press("ArrowLeft")
    page.wait_for_url("**alpha=0.199&*")
    visitor.go("Compare")
    assert "alpha=0.199&target=5.0,7.0" in page.url


def test_an_address_that_names_a_missing_control_says_so(visitor):
    visitor.open("compare?demo=experiment&control=renamed")
    assert "There is no condition 'renamed'" in visitor.page.inner_text("#page")
