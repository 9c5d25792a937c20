"""Figures that can show a name in any script for which a font is installed."""

from contextlib import suppress
from functools import cache

from matplotlib import font_manager, pyplot
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.text import Text


def new_figure(size: tuple[float, float]) -> Figure:
    """An empty figure that lays itself out."""
    return pyplot.figure(figsize=size, layout="constrained", FigureClass=_AnyScript)


class _AnyScript(Figure):
    """Matplotlib falls back only on the fonts that a text names, so each is given what it needs."""

    def draw(self, renderer: RendererBase) -> None:
        for text in self.findobj(Text):
            foreign = {each for each in text.get_text() if not each.isascii()}
            families = text.get_fontfamily()
            if needed := {*filter(None, map(_family_for, foreign))} - {*families}:
                text.set_fontfamily([*families, *sorted(needed)])
        super().draw(renderer)


@cache
def _family_for(letter: str) -> str | None:
    """An installed font that has the letter, unless the default one does."""
    if _has(font_manager.findfont(font_manager.FontProperties()), letter):
        return None
    for font in sorted(font_manager.fontManager.ttflist, key=lambda each: each.name):
        # That font has a box for every letter.
        if not font.name.startswith("Last Resort") and _has(font.fname, letter):
            return font.name
    return None


def _has(file: str, letter: str) -> bool:
    with suppress(OSError, RuntimeError):  # Matplotlib's list may name a font that has gone.
        return bool(font_manager.get_font(file).get_char_index(ord(letter)))
    return False
