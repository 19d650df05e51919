"""What every page is made of: templates, numbers, tables and figures.

Users' text stays text: templates escape it and figures never read it as mathematics. Nothing here leaves matplotlib's
global settings changed or writes the time, so the same content gives the same bytes from any thread.
"""

from __future__ import annotations

import base64
import io
import math
import re
import textwrap
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.resources import files
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from jinja2 import ChoiceLoader, Environment, FunctionLoader, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from oncostrata.reports.exhibits import Exhibit, is_collecting, placed
from oncostrata.study import plugins

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

__all__ = [
    "LINES",
    "Sections",
    "counted",
    "figure_html",
    "figure_png",
    "interval",
    "new_figure",
    "number",
    "p_value",
    "render",
    "table_html",
    "with_code",
]

LINES: tuple[dict[str, Any], ...] = (
    {"color": "#16324f", "linestyle": "-"},
    {"color": "#c2571a", "linestyle": "--"},
    {"color": "#2a7f62", "linestyle": ":"},
    {"color": "#7a5195", "linestyle": "-."},
    {"color": "#6b7280", "linestyle": (0, (8, 2))},
    {"color": "#000000", "linestyle": (0, (4, 1.5, 1, 1.5, 1, 1.5))},
)
"""Keywords for ``axes.plot(x, y, **LINES[i])``; the dashes alone tell them apart."""

NO_VALUE = "\N{EN DASH}"
_DOTS_PER_INCH = 150
_LONGEST_WORD = 20
# matplotlib's fonts and text caches are shared by all figures.
_DRAWING = threading.Lock()


@dataclass(frozen=True)
class Sections:
    """One analysis's part of a cohort's report. Headings start at h3; an empty part is left out.

    Parameters
    ----------
    held_out, in_sample, model : Markup
        The evidence in unseen patients, the fit to the training patients, and the model itself.
    methods : str
        A paragraph for a paper.

    Examples
    --------
    >>> part = Sections(Markup(), Markup(), Markup("<p>Two genes.</p>"), methods="A difference of means.")
    """

    held_out: Markup
    in_sample: Markup
    model: Markup
    methods: str
    groups: str = ""
    """For the first screen: whom the model singles out, how many they are, and how they fared."""
    descriptive: Markup = field(default_factory=Markup)
    """Comparisons in unseen patients that are nonetheless no evidence."""


def render(template: str, **context: Any) -> Markup:
    """A template, filled: of ``templates/`` here or, as ``<analysis>/<file>``, of that analysis's.

    The stylesheet knows the classes ``note``, ``caveat`` and ``columns``.

    Parameters
    ----------
    template : str
    context
        The values, which are escaped.

    Returns
    -------
    Markup

    Examples
    --------
    >>> "a &lt; b" in render("table.html", caption="a < b", names=[], classes=[], rows=[])
    True
    """
    return Markup(_TEMPLATES.get_template(template).render(**context))


def number(x: Any, digits: int = 2) -> str:
    """``x`` with ``digits`` decimals; a dash if it is missing.

    Parameters
    ----------
    x, digits : float, int

    Returns
    -------
    str

    Examples
    --------
    >>> number(1234.5)
    '1,234.50'
    """
    value = _as_float(x)
    if math.isnan(value):
        return NO_VALUE
    if math.isinf(value):
        return "-\N{INFINITY}" if value < 0 else "\N{INFINITY}"
    return f"{value:.2e}" if abs(value) >= 1e7 else f"{value:z,.{digits}f}"


def p_value(p: Any) -> str:
    """A p-value, without the ``p =``.

    Parameters
    ----------
    p : float

    Returns
    -------
    str

    Examples
    --------
    >>> p_value(0.3771), p_value(2.1e-07)
    ('0.377', '2.1e-07')
    """
    value = _as_float(p)
    if math.isnan(value):
        return NO_VALUE
    if value == 0:
        return "<1e-300"
    if value < 0.001:
        return f"{value:.1e}"
    # Rounding must not carry a p-value onto the other side of the level that verdicts use.
    return f"{value:.5f}" if 0.05 < value < 0.0505 else f"{value:.3f}"


def interval(value: Any, lower: Any, upper: Any, digits: int = 2) -> str:
    """An estimate with its limits, or alone if it has none.

    Parameters
    ----------
    value, lower, upper, digits : float, float, float, int

    Returns
    -------
    str

    Examples
    --------
    >>> interval(0.8, 0.48, 1.32)
    '0.80 (0.48 to 1.32)'
    """
    if math.isnan(_as_float(value)):
        return "not estimable"
    if math.isnan(_as_float(lower)) and math.isnan(_as_float(upper)):
        return number(value, digits)
    return f"{number(value, digits)} ({number(lower, digits)} to {number(upper, digits)})"


def shortened(name: str, length: int) -> str:
    """At most ``length`` characters, for a label. File names differ at either end, so the middle goes."""
    half = (length - 1) // 2
    return name if len(name) <= length else f"{name[:half]}\N{HORIZONTAL ELLIPSIS}{name[-half:]}"


def distinct_labels(names: list[str], length: int) -> list[str]:
    """Each `shortened`, unless that would make it look like another: it is then wrapped instead."""
    short = [shortened(name, length) for name in names]
    return [
        cut if short.count(cut) == 1 else textwrap.fill(name, length) for name, cut in zip(names, short, strict=True)
    ]


def counted(count: int, noun: str, plural: str = "") -> str:
    """A number of things. The plural ends in s unless it is given.

    Parameters
    ----------
    count, noun, plural : int, str, str

    Returns
    -------
    str

    Examples
    --------
    >>> counted(1, "array"), counted(5000, "array")
    ('1 array', '5,000 arrays')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def share_of(count: int, patients: int) -> str:
    """``30 of 120 patients (25%)``."""
    return f"{count:,} of {counted(patients, 'patient')} ({count / patients:.0%})"


def with_code(message: str, length: int | None = None) -> Markup:
    """Messages put a setting's name in backticks. Beyond ``length`` characters the rest is dropped.

    Parameters
    ----------
    message, length : str, int

    Returns
    -------
    Markup

    Examples
    --------
    >>> with_code("Lower `alpha`")
    Markup('Lower <code>alpha</code>')
    """
    if length and len(message) > length:
        closing = "`" if message[:length].count("`") % 2 else ""
        message = message[:length] + closing + "\N{HORIZONTAL ELLIPSIS}"
    return Markup(re.sub("`([^`]*)`", r"<code>\1</code>", str(escape(message))))


def table_html(frame: pd.DataFrame, caption: str = "") -> Markup:
    """The columns of ``frame`` under their own names, without its index. Floats get three decimals or more.

    Parameters
    ----------
    frame, caption : DataFrame, str

    Returns
    -------
    Markup

    Examples
    --------
    >>> import pandas as pd
    >>> table = table_html(pd.DataFrame({"gene": ["ESR1"], "weight": [-0.5]}), "Weights")
    """
    columns = [frame.iloc[:, position] for position in range(frame.shape[1])]
    cells = [[_cell(None if missing else x) for x, missing in zip(c.tolist(), c.isna(), strict=True)] for c in columns]
    if is_collecting():
        import pandas as pd

        texts = [[cell.striptags() if isinstance(cell, Markup) else cell for cell in column] for column in cells]
        return placed(Exhibit(None, caption, pd.DataFrame(list(zip(*texts, strict=True)), columns=frame.columns)))
    return render(
        "table.html",
        caption=caption,
        names=[str(name) for name in frame.columns],
        classes=[_column_class(str(name), texts) for name, texts in zip(frame.columns, cells, strict=True)],
        rows=list(zip(*cells, strict=True)),
    )


def new_figure(width: float = 7.0, height: float = 3.5) -> Figure:
    """A figure of that size in inches, which lays itself out. A page's column is 7.5 inches wide.

    Parameters
    ----------
    width, height : float

    Returns
    -------
    Figure

    Examples
    --------
    >>> axes = new_figure(4, 3).subplots()
    """
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    figure = Figure(figsize=(width, height), dpi=_DOTS_PER_INCH, layout="constrained", facecolor="white")
    FigureCanvasAgg(figure)
    return figure


def figure_png(figure: Figure) -> bytes:
    """A figure as a PNG file's content.

    Parameters
    ----------
    figure : Figure

    Returns
    -------
    bytes

    Examples
    --------
    >>> figure_png(new_figure(1, 1))[1:4]
    b'PNG'
    """
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    buffer = io.BytesIO()
    with _drawing(figure):
        # Not `savefig`, which would draw everything twice.
        FigureCanvasAgg(figure).print_png(buffer, metadata={"Software": None})
    return buffer.getvalue()


def figure_vector(figure: Figure, kind: str) -> bytes:
    """As ``svg`` or ``pdf``, with text that can be edited. Journals refuse the default PDF's Type 3 fonts."""
    from matplotlib import rc_context

    buffer = io.BytesIO()
    with _drawing(figure), rc_context({"pdf.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": "oncostrata"}):
        figure.savefig(buffer, format=kind, metadata={"Date" if kind == "svg" else "CreationDate": None})
    return buffer.getvalue()


def figure_html(figure: Figure, caption: str) -> Markup:
    """A figure with its caption, for a page. The picture is in the page itself.

    Parameters
    ----------
    figure, caption : Figure, str

    Returns
    -------
    Markup

    Examples
    --------
    >>> html = figure_html(new_figure(1, 1), "An empty figure")
    """
    if is_collecting():
        return placed(Exhibit(figure, caption))
    image = base64.b64encode(figure_png(figure)).decode("ascii")
    return render("figure.html", image=image, caption=caption, width=round(96 * figure.get_figwidth()))


@contextmanager
def _drawing(figure: Figure) -> Iterator[None]:
    with _DRAWING, warnings.catch_warnings():
        # A name in a script that the font lacks is drawn as boxes; the tables beside the figure spell it.
        warnings.filterwarnings("ignore", message="Glyph .* missing from|Matplotlib currently does not support")
        _finish(figure)
        yield


def _finish(figure: Figure) -> None:
    """Give every figure the same frame, and switch mathematics off in all its text."""
    from matplotlib.text import Text
    from matplotlib.ticker import LogFormatter, LogFormatterMathtext

    for axes in figure.axes:
        if not axes.images:
            axes.spines["top"].set_visible(axes.xaxis.get_ticks_position() == "top")
            axes.spines["right"].set_visible(axes.yaxis.get_ticks_position() == "right")
        for axis in (axes.xaxis, axes.yaxis):
            # The default labels of a logarithmic axis are themselves mathematics.
            if isinstance(axis.get_major_formatter(), LogFormatterMathtext):
                axis.set_major_formatter("{x:g}")
            if isinstance(axis.get_minor_formatter(), LogFormatterMathtext):
                axis.set_minor_formatter(LogFormatter())
    for text in figure.findobj(Text):
        text.set_parse_math(False)


def _as_float(x: Any) -> float:
    return float(x) if isinstance(x, Real) else math.nan


def _cell(x: Any) -> str:
    if x is None:
        return NO_VALUE
    if isinstance(x, bool):
        return "yes" if x else "no"
    if isinstance(x, Integral):
        return f"{int(x):,}"
    if isinstance(x, Real):
        return f"{float(x):#.3g}" if 0 < abs(float(x)) < 0.1 else number(x, 3)
    return x if isinstance(x, Markup) else str(x)


def _column_class(name: str, texts: list[str]) -> str:
    """Only a column of long names may break within a word, so that they cannot push the numbers out of sight."""
    if texts and all(map(_reads_as_number, texts)):
        return "number"
    return "names" if any(len(word) > _LONGEST_WORD for text in (name, *texts) for word in text.split()) else ""


def _reads_as_number(text: str) -> bool:
    try:
        float(text.split(" (")[0].replace(",", "").strip("<%"))
    except ValueError:
        return text in (NO_VALUE, "", "not estimable")
    return True


def _template_of_analysis(path: str) -> str | None:
    name, _, file = path.partition("/")
    if name not in plugins.ANALYSES:
        return None
    return files(plugins.ANALYSES[name].report.rpartition(".")[0]).joinpath("templates", file).read_text("utf-8")


_TEMPLATES = Environment(
    loader=ChoiceLoader([PackageLoader("oncostrata.reports"), FunctionLoader(_template_of_analysis)]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_HELPERS: dict[str, Any] = {
    helper.__name__: helper for helper in (number, p_value, interval, counted, with_code, table_html, figure_html)
}
_TEMPLATES.filters.update(_HELPERS)
_TEMPLATES.globals.update(_HELPERS)
