"""The answer at the top of a page, short enough to leave room for a figure: what qualifies it folds away."""

from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import Any

from dash import html

from amoeboid.views.conditions import Answer, Presentation
from amoeboid.views.drawing.theme import hex_colour
from amoeboid.views.page import Summary
from amoeboid.views.words import count

MOST_LETTERS = 320  # of details, and of warnings, that show without a click


def answer_view(page: Presentation) -> list[Any]:
    if len(page.answers) == 1:
        return [_card(page.answers[0], MOST_LETTERS)]
    rows = [_row(answer) for answer in page.answers if answer.drawn]
    if not page.lead:
        return [html.Div(rows, className="answers")]
    details = html.Details([html.Summary("Details of these"), html.Div(rows, className="answers")])
    return [html.Div([html.P(page.lead, className="headline"), details], className="answer")]


def loss_notice(summary: Summary) -> list[html.P]:
    """That reading left out many rows, which is said before any result."""
    return [html.P(summary["loss"], className="warning loss", role="note")] if summary.get("loss") else []


def answer_cards(answers: Collection[Answer]) -> list[html.Div]:
    """With nothing folded away."""
    return [_card(answer, float("inf")) for answer in answers]


def _card(answer: Answer, letters: float) -> html.Div:
    details, warnings = _fitting(answer.details, letters), max(1, _fitting(answer.warnings, letters))
    body: list[Any] = [html.P(answer.headline, className="headline")]
    body += _paragraphs(answer.details[:details], answer.warnings[:warnings])
    if rest := _paragraphs(answer.details[details:], answer.warnings[warnings:]):
        body.append(html.Details([html.Summary(_more(answer.warnings[warnings:])), *rest]))
    return html.Div(body, className="answer", style={"borderColor": hex_colour(answer.colour)})


def _row(answer: Answer) -> html.Div:
    """One condition among several. The start of its first warning shows, since that may change the answer."""
    body: list[Any] = [html.H3(answer.condition), html.P(answer.headline, className="headline")]
    if rest := _paragraphs(answer.details, answer.warnings):
        start = [html.Span(warning, className="warning") for warning in answer.warnings[:1]]
        body.append(html.Details([html.Summary([_more(answer.warnings), *start]), *rest]))
    return html.Div(body, className="answer", style={"borderColor": hex_colour(answer.colour)})


def _fitting(sentences: Sequence[str], letters: float) -> int:
    return sum(total <= letters for total in accumulate(map(len, sentences)))


def _paragraphs(details: Sequence[str], warnings: Sequence[str]) -> list[html.P]:
    return [*map(html.P, details), *(html.P(warning, className="warning") for warning in warnings)]


def _more(warnings: Sequence[str]) -> str:
    return f"Details, and {count(len(warnings), 'caution')}" if warnings else "Details"
