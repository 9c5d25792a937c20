"""One HTML page that needs no other file, no network and no script."""

from __future__ import annotations

import base64
import platform
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape
from importlib import metadata, resources
from pathlib import Path
from typing import TYPE_CHECKING

from metaheur.files import FilePath, check_writable, write_atomically
from metaheur.reports.escapes import visible
from metaheur.reports.tables import Digits, spelled, tabulated

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_PANEL_INCHES = 4
_ROOMY_COLUMNS = 10
_OTHER_FORMATS = {
    *("csv", "tsv", "tab", "txt", "dat", "data", "arff", "parquet", "feather", "json", "jsonl"),
    *("xls", "xlsx", "xlsm", "xlsb", "ods", "db", "sqlite", "gz", "bz2", "xz", "zip"),
    *("md", "tex", "pdf", "docx", "png", "jpg", "svg", "py"),
}


class Page:
    """Built from the top down. Every argument is text, and none is read as HTML."""

    def __init__(self, title: str) -> None:
        self.title = title
        self._parts: list[str] = []

    def answer(self, text: str) -> None:
        """The main result, highlighted."""
        self._parts.append(f'<p class="answer">{_text(text)}</p>')

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{_text(text)}</h2>")

    def paragraph(self, text: str) -> None:
        self._parts.append(f"<p>{_text(text)}</p>")

    def note(self, text: str) -> None:
        """A method or a caveat, in smaller type."""
        self._parts.append(f'<p class="note">{_text(text)}</p>')

    def items(self, lines: Iterable[str]) -> None:
        self._parts.append(f"<ul>{''.join(f'<li>{_text(each)}</li>' for each in lines)}</ul>")

    def verbatim(self, text: str) -> None:
        """Text whose lines and spaces matter, such as a command."""
        self._parts.append(f"<pre>{_text(text)}</pre>")

    def facts(self, facts: Mapping[str, object]) -> None:
        """Names and values, one pair to a line."""
        pairs = (f"<dt>{_text(k)}</dt><dd>{_text(spelled(v, 6))}</dd>" for k, v in facts.items())
        self._parts.append(f"<dl>{''.join(pairs)}</dl>")

    def table(self, frame: pd.DataFrame, digits: Digits = 4) -> None:
        """The frame without its index. On a narrow screen it scrolls by itself."""
        self._parts.append(f'<div class="scroll">{tabulated(frame, "html", digits)}</div>')

    def tiles(self, tiles: Iterable[Sequence[str]]) -> None:
        """Headline figures, each as its name, its value and any lines of small print."""
        boxes = (
            f"<div>{_text(name)}<b>{_text(value)}</b>{_small(rest)}</div>"
            for name, value, *rest in tiles
        )
        self._parts.append(f'<div class="tiles">{"".join(boxes)}</div>')

    def statement(self, number: int, words: Iterable[tuple[str, str]], detail: str) -> None:
        """A numbered line such as a rule, as pairs of a keyword and a phrase, over small print."""
        line = " ".join(f"<i>{_text(key)}</i> <bdi>{_text(phrase)}</bdi>" for key, phrase in words)
        self._parts.append(
            f'<div class="statement"><b>{number:d}</b><div>{line}{_small([detail])}</div></div>'
        )

    def matrix(
        self,
        corner: str,
        rows: Sequence[str],
        columns: Sequence[str],
        counts: Sequence[Sequence[int]],
    ) -> None:
        """Counts, each shaded by its share of its row."""
        dense = " dense" if len(columns) > _ROOMY_COLUMNS else ""
        heads = "".join(f"<th>{_text(each)}</th>" for each in (corner, *columns))
        lines = "".join(
            f'<tr><th scope="row">{_text(name)}</th>{_shaded(own)}</tr>'
            for name, own in zip(rows, counts, strict=True)
        )
        self._parts.append(
            f'<div class="scroll"><table class="matrix{dense}">'
            f"<thead><tr>{heads}</tr></thead><tbody>{lines}</tbody></table></div>"
        )

    def figures(self, captioned: Iterable[tuple[Figure, str]]) -> None:
        """Figures with their captions, side by side where there is room. Each is then closed.

        To be legible on a phone, a figure is one panel, at most about five inches wide.
        """
        drawn = [(figure.get_figwidth(), _figure(figure, caption)) for figure, caption in captioned]
        large = " large" if any(width > _PANEL_INCHES for width, _ in drawn) else ""
        self._parts.append(f'<div class="figures{large}">{"".join(f for _, f in drawn)}</div>')

    @contextmanager
    def folded(self, title: str) -> Iterator[None]:
        """What is added within the block is hidden until its title is clicked."""
        self._parts.append(f"<details><summary>{_text(title)}</summary>")
        yield
        self._parts.append("</details>")

    def html(self) -> str:
        style = resources.files("metaheur.reports").joinpath("page.css").read_text("utf-8")
        return "\n".join(
            [
                '<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">',
                '<meta name="viewport" content="width=device-width, initial-scale=1">',
                f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
                f"<title>{_text(self.title)}</title><style>{style}</style></head>",
                f"<body><main><h1>{_text(self.title)}</h1>",
                *self._parts,
                "</main></body></html>\n",
            ]
        )

    def save(self, path: FilePath) -> None:
        """Write the page, whole or not at all."""
        write_atomically(check_page_path(path), self.html())


def check_page_path(path: FilePath, *inputs: FilePath | None) -> Path:
    """As `check_writable`, for a page, which may not take the name of another kind of file."""
    target = check_writable(path, *inputs)
    for suffix in (Path(path).suffix, target.suffix):
        if suffix.lower().removeprefix(".") in _OTHER_FORMATS:
            raise ValueError(
                f"a report is an HTML page, so it cannot be written to a {suffix} file; "
                f"name it {Path(path).with_suffix('.html')}"
            )
    return target


def versions(*packages: str) -> dict[str, str]:
    """The installed versions of metaheur, Python, NumPy and these packages."""
    found = {name: metadata.version(name) for name in ("metaheur", "numpy", *packages)}
    return found | {"Python": platform.python_version()}


def _text(text: str) -> str:
    return escape(visible(text))


def _small(lines: Iterable[str]) -> str:
    return "".join(f"<small>{_text(each)}</small>" for each in lines)


def _shaded(counts: Sequence[int]) -> str:
    total = sum(counts)
    return "".join(
        f'<td style="--share: {each / total:.2f}">{each:,d}</td>' if each else "<td>0</td>"
        for each in counts
    )


def _figure(figure: Figure, caption: str) -> str:
    from metaheur.reports.plots import rendered

    # XML forbids these two characters, and a browser would draw nothing.
    legal = re.sub("[\ufffe\uffff]", "\ufffd", rendered(figure, "svg").decode())
    source = f"data:image/svg+xml;base64,{base64.b64encode(legal.encode()).decode()}"
    caption = _text(caption)
    return (
        f'<figure><img src="{source}" alt="{caption}"><figcaption>{caption}</figcaption></figure>'
    )
