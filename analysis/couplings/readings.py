"""What the sign of a quantity means, in words. For sideways variables, "with" is to the same side."""

from ..kinematics.moments import Quantity, Symbols


def reading(symbols: Symbols, quantity: Quantity, positive: bool) -> str:
    """For a quantity of third or fourth order."""
    words = _words(symbols, quantity)
    if quantity.handed:
        return f"handed ({'+' if positive else '−'}): {' × '.join(words)}"
    if quantity.kind.form == "L":
        return _order_of_events(symbols, quantity, words, positive)
    if len(words) == 4:
        return _of_four(symbols, quantity, words, positive)
    ms = [symbols[factor // 2].variable.m for factor in quantity.factors]
    if 0 not in ms:  # two sideways directions, and the axis of a flattening
        flattening = words.pop(ms.index(2))
        subject = f"{words[0]} points" if words[0] == words[1] else f"{words[0]} and {words[1]} point"
        return f"{subject} {'along' if positive else 'across'} {flattening}"
    if len(set(words)) == 1:
        return f"{words[0]} is skewed {'upwards' if positive else 'downwards'}"
    lone = [slot for slot in range(3) if ms[slot] == 0 and words.count(words[slot]) == 1]
    given = words.pop(lone[0])
    if words[0] == words[1]:
        return f"more {given}: {words[0]} {'varies more' if positive else 'varies less'}"
    return f"more {given}: {words[0]} more {'with' if positive else 'against'} {words[1]}"


def trend_reading(symbols: Symbols, quantity: Quantity, positive: bool) -> str:
    words, change = _words(symbols, quantity), "rises" if positive else "falls"
    if len(words) == 1:
        return f"mean {words[0]} {change}"
    if len(set(words)) == 1:
        return f"{'variance' if len(words) == 2 else 'skewness'} of {words[0]} {change}"
    if quantity.kind.form == "L":
        return f"lead of {' × '.join(words[:-1])} on {words[-1]} {change}"
    return f"{' × '.join(words)} {change}"


def _words(symbols: Symbols, quantity: Quantity) -> list[str]:
    kind, words = quantity.kind, []
    for slot, factor in enumerate(quantity.factors):
        symbol = symbols[factor // 2]
        is_kick = kind.form == "D" and slot >= len(quantity.factors) - 2
        is_rate = slot >= kind.positions and symbol.is_position
        words.append(symbol.variable.words + (" kick" if is_kick else " rate" * is_rate))
    return words


def _order_of_events(symbols: Symbols, quantity: Quantity, words: list[str], positive: bool) -> str:
    verb = "leads" if positive else "follows"
    if quantity.kind.positions == 1 and symbols[quantity.factors[0] // 2].variable.m == 0:
        return f"more {words[0]}: {' × '.join(words[1:-1])} {verb} {words[-1]}"
    return f"{' × '.join(words[:-1])} {verb} {words[-1]}"


def _of_four(symbols: Symbols, quantity: Quantity, words: list[str], positive: bool) -> str:
    counts = {word: words.count(word) for word in words}
    if len(counts) == 1:
        return f"{words[0]} has {'heavy' if positive else 'light'} tails"
    twice = [word for word, count in counts.items() if count == 2]
    if len(twice) == 2:
        first, *others = quantity.factors
        if symbols[first // 2].is_complex and others[words[1:].index(words[0])] == first:
            # ⟨a a b* b*⟩ compares the directions of two sideways variables, and not their sizes.
            return f"{twice[0]} {'shares its axis with' if positive else 'avoids the axis of'} {twice[1]}"
        return f"large {twice[0]} comes with {'large' if positive else 'small'} {twice[1]}"
    return f"{' × '.join(words[:2])} {'with' if positive else 'against'} {' × '.join(words[2:])}"
