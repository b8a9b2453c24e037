"""Draws ratios as bars, which lead left from 1 where mirlog loses."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

_TICKS = [0.25, 0.5, 1, 2, 4, 8, 16, 32, 64]


def draw(groups: dict[str, dict[str, float]], path: Path) -> None:
    heights = [len(ratios) + 1 for ratios in groups.values()]
    figure = Figure(figsize=(8, 0.6 + 0.24 * sum(heights)), layout="constrained")
    panels = figure.subplots(len(groups), sharex=True, height_ratios=heights, squeeze=False)[:, 0]
    for panel, (peer, ratios) in zip(panels, groups.items(), strict=True):
        colours = ["#2a6fb0" if ratio >= 1 else "#c8553d" for ratio in ratios.values()]
        bars = panel.barh(list(ratios), [ratio - 1 for ratio in ratios.values()], left=1, color=colours)
        panel.bar_label(bars, [f"{ratio:.2g}x" for ratio in ratios.values()], padding=3, fontsize=9)
        panel.axvline(1, color="black", linewidth=0.8)
        panel.set_title(peer, loc="left", fontsize=11)
        panel.set_xscale("log")
        panel.set_xticks(_TICKS, [f"{tick:g}x" for tick in _TICKS])
        panel.minorticks_off()
        panel.invert_yaxis()
        panel.spines[["top", "right"]].set_visible(False)
    panels[-1].set_xlabel("mirlog's speed over the peer's")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "mirlog"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else None)
