"""Escaping users' names and labels for terminals, plots, spreadsheets, LaTeX and Markdown."""

import re

# Both are written in the syntax that Python shares with RE2, so that Arrow can match whole columns.
FORMULA = "^(?:[\t\r]|\\s*[-+=@\uff0b\uff0d\uff1d\uff20])"
"""The start of a cell that a spreadsheet would evaluate."""
HARMLESS = r"^ *(?:[-+/=]+|[-+]?(?:[0-9.,][0-9.,' ]*(?:[eE][-+]?[0-9]+)?%?|[iI]nf(?:inity)?)) *$"
"""A number, or a label made of signs alone."""

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LATEX = {each: f"\\{each}" for each in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After the end of a row, these would be taken as its options.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "`": r"\textasciigrave{}",
}
# pdfLaTeX has Greek only in formulas. The other capitals, and omicron, look like Latin letters.
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_LATEX |= {
    letter: f"\\ensuremath{{\\{name}}}"
    for letter, name in zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", _GREEK.split(), strict=True)
}


def visible(text: str) -> str:
    """Spell out control characters, which could drive a terminal or reorder a line."""
    return _CONTROL.sub(lambda match: ascii(match.group())[1:-1], text)


def for_plot(text: str) -> str:
    """Keep Matplotlib from reading a name as a formula."""
    return visible(text).replace("$", r"\$")


def for_spreadsheet(text: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would evaluate."""
    return f"'{text}" if re.match(FORMULA, text) and not re.fullmatch(HARMLESS, text) else text


def for_latex(text: str) -> str:
    """A table's cell in LaTeX."""
    return re.sub("-(?=-)", "-{}", _one_line(text).translate(str.maketrans(_LATEX)))  # Not a dash.


def for_markdown(text: str) -> str:
    """A table's cell in Markdown."""
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", _one_line(text))


def _one_line(text: str) -> str:
    return visible(" ".join(text.split()))
