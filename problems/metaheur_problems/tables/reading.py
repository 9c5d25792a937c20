"""The options that settle how a file is read."""

from collections.abc import Sequence

import attrs


@attrs.frozen
class Reading:
    """What the user says of a file. Whatever is None is worked out from the file."""

    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    header: bool | None = None
    skip: int | None = None
    footer: int | None = None
    missing: Sequence[str] = ()
