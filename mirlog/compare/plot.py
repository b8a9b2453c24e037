"""Draws a bar chart for the web page of `mirlog compare`, in SVG. A bar is one function's change in one measure."""

from html import escape

from ..engine import plural
from .report import Move, Percent

_WIDTH = 300
_HEIGHT = 120
_MARGIN = 60
_MOST_BARS = 150
_WIDEST_BAR = 20


def plot(moves: list[Move]) -> str:
    """Where there are too many functions to draw, evenly spaced ones stand for the rest, with both extremes."""
    ordered = sorted(moves, key=lambda move: move.harm)
    count = min(len(ordered), _MOST_BARS)
    drawn = [ordered[round(n * (len(ordered) - 1) / max(1, count - 1))] for n in range(count)]
    top = max(0.0, *(move.share for move in drawn))
    bottom = min(0.0, *(move.share for move in drawn))

    def height(share: float) -> float:
        return (top - share) / (top - bottom) * _HEIGHT

    width = min(_WIDEST_BAR, _WIDTH / count)
    shapes = [f'<line x2="{_WIDTH}" y1="{height(0):.1f}" y2="{height(0):.1f}"/>']
    for position, move in enumerate(drawn):
        y, end = sorted([height(0), height(move.share)])
        title = escape(f"{move.file} @{move.function}: {move.a} to {move.b}, {move.share}")
        shapes.append(
            f'<rect class="{"hurt" if move.harm > 0 else "helped"}" x="{position * width:.1f}" y="{y:.1f}"'
            f' width="{width * 0.85:.1f}" height="{max(end - y, 1):.1f}"><title>{title}</title></rect>'
        )
    for share in (top, bottom):
        shapes.append(f'<text x="-6" y="{height(share) + 4:.1f}" text-anchor="end">{Percent(share)}</text>')

    caption = escape(f"{moves[0].measure}, in {plural(len(moves), 'function')}")
    outer_width = _WIDTH + _MARGIN
    view = f"{-_MARGIN} -10 {outer_width} {_HEIGHT + 20}"
    frame = f'role="img" aria-label="{caption}" width="{outer_width}" viewBox="{view}"'
    return f"<figure><figcaption>{caption}</figcaption><svg {frame}>{''.join(shapes)}</svg></figure>\n"
