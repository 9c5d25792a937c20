"""A user's words in a plot."""


def plain(text: str) -> str:
    """Keep Matplotlib from reading a name as a formula."""
    return text.replace("$", r"\$")
