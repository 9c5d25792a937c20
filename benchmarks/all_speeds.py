"""Time every feature, and rank the gaps to the peers.

    OMP_NUM_THREADS=1 python benchmarks/all_speeds.py [PATTERN ...]

A pattern is a regular expression that picks rows by their table's title and their own. Beside the
`benchmarks` extra, it needs ex-fuzzy, and mealpy installed with `--no-deps`.
"""

import argparse
import re

from speed import commands, learning, searching, studies
from speed.timing import table

_WORST = 15


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=[""])
    wanted = re.compile("|".join(parser.parse_args().patterns)).search
    compared = []
    for part in (searching, studies, learning, commands):
        for title, (sizes, rows) in part.TABLES.items():
            compared += [each for each in table(title, sizes, rows(), wanted) if each.peer]
    behind = sorted((each for each in compared if each.ratio < 2), key=lambda each: each.ratio)
    print(
        f"\n{len(compared) - len(behind)} of {len(compared)} figures are twice the peer's or more."
    )
    worst = {}
    for each in behind:
        worst.setdefault((each.feature, each.peer), each)
    for each in list(worst.values())[:_WORST]:
        print(f"- {each.feature}, {each.size.lower()}: {each.ratio:.2f}x {each.peer}")


if __name__ == "__main__":
    main()
