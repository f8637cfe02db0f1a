"""Qini curves on Matplotlib axes."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from persuadable.stats.qini import QiniCurve

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_qini_curves(curves: QiniCurve | Mapping[str, QiniCurve], ax: Axes | None = None) -> Axes:
    """Draws each curve with its 95% band, and the first one's random line.

    The keys of a mapping label the curves. Without `ax`, it creates a figure.
    """
    from matplotlib import pyplot, ticker

    if isinstance(curves, QiniCurve):
        curves = {"uplift": curves}
    if not curves:
        raise ValueError("curves is empty. Pass at least one result of compute_qini_curve.")
    ax = ax or pyplot.subplots()[1]
    frames = {label: curve.to_frame() for label, curve in curves.items()}
    lines = []
    for frame in frames.values():
        lines += ax.plot(frame.share_contacted, frame.incremental_outcome)
        band = frame.share_contacted, frame.ci_low, frame.ci_high
        ax.fill_between(*band, color=lines[-1].get_color(), alpha=0.15, linewidth=0)
    total = next(iter(frames.values())).incremental_outcome.iloc[-1]
    lines += ax.plot([0, 1], [0, total], color="grey", linestyle="--")
    ax.set(xlabel="Share contacted", ylabel="Incremental outcome")
    ax.xaxis.set_major_formatter(ticker.PercentFormatter(1))
    for text in ax.legend(lines, [*frames, "random"]).get_texts():
        text.set_parse_math(False)
    return ax
