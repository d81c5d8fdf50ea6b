"""Line wrapping for chart labels, which the browser does not wrap."""

import re
from unicodedata import east_asian_width

# Japanese has no spaces. A line may break after punctuation, after a particle, before an
# opening bracket, and before the suffixes "or more" and "or less".
_BREAK_OPPORTUNITY = re.compile(
    r"(?<=[ ・、。：])(?! )|(?<=[のはをにでと])(?=[一-龥ァ-ヶ])|(?=[（「]|以上|以下)"
)


def _get_display_width(text: str) -> int:
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)


def wrap_text(text: str, width: int) -> list[str]:
    """Split `text` between words into lines of at most `width` columns.

    Wide characters count as two columns. A word wider than `width` gets a line of its own.

    >>> wrap_text("collapsed or washed away", 14)
    ['collapsed or', 'washed away']
    >>> wrap_text("大規模半壊以上", 9), wrap_text("倒壊または流失", 9)
    (['大規模半壊', '以上'], ['倒壊または', '流失'])
    """
    lines: list[str] = []
    for word in filter(None, _BREAK_OPPORTUNITY.split(text)):
        if lines and _get_display_width((lines[-1] + word).rstrip()) <= width:
            lines[-1] += word
        else:
            lines.append(word)
    return [line.strip() for line in lines]
