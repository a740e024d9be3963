"""An upper estimate of a text's tokens, with no tokenizer: we cannot know the reader's."""

import re

# Each is one token at most. Common words are fewer, which leaves room for the rare ones.
_PIECE = re.compile(r" ?(?:[A-Z]?[a-z]{1,4}|[A-Z]{1,2}|[!-/:-@\[-`{-~])|(?s:.)")
# Letters that spell no word, as in ids and encoded data, split into more.
_UNSPEAKABLE = re.compile(r"[b-df-hj-np-tv-xz]{3}|[a-z](?=[A-Z\d])|[jqxz]")


def estimate(text: str) -> int:
    beyond_ascii = len(text.encode(errors="replace")) - len(text)  # at worst, a token a byte
    return len(_PIECE.findall(text)) + len(_UNSPEAKABLE.findall(text)) + beyond_ascii


def clip(text: str, budget: int) -> str:
    """The longest start of `text` that fits, with a mark where it was cut."""
    length = min(len(text), 6 * max(budget, 0))
    if length == len(text) and estimate(text) <= budget:
        return text
    while length and (excess := estimate(f"{text[:length]}...") - budget) > 0:
        length -= min(length, max(excess // 4, 1))
    return f"{text[:length]}..."


def fit(blocks: list[list[str]], budget: int, command: str) -> list[list[str]]:
    """The blocks, with the lines that fit. If any did not, one more names what shows them."""
    rest = f"Some lines were left out. In full: {command}"
    if estimate("\n\n".join(map("\n".join, blocks))) <= budget:
        return blocks
    room, kept = budget - estimate(rest) - 2 * len(blocks), list[list[str]]()
    for block in blocks:
        kept.append([])
        for line in (clip(line, budget // 3) for line in block):
            if (cost := estimate(line) + 1) <= room:
                kept[-1].append(line)
                room -= cost
    return [*kept, [rest]]
