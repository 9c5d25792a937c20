"""`metaheur predict --rule` on a CSV file of three million rows: its time, and its peak memory.

python benchmarks/predict_speed.py
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path


def write(folder, rows, columns):
    """A table with an identifier, numbers and a fifth of its columns as text."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.csv

    rng, texts = np.random.default_rng(0), columns // 5
    numbers = rng.normal(50, 20, (columns - texts, rows)).round(3)
    words = pa.array(["north", "south", "east", "west side", "Köln"])
    table = {"customer_id": np.arange(rows)} | {f"x{i}": each for i, each in enumerate(numbers)}
    table |= {f"t{i}": words.take(rng.integers(5, size=rows)) for i in range(texts)}
    odds = np.sin(numbers[:6] / 15).sum(axis=0) + (np.asarray(table["t0"]) == "east")
    labels = pa.array(odds[:5000] > rng.logistic(size=5000))
    pyarrow.csv.write_csv(pa.table(table), folder / "new.csv")
    pyarrow.csv.write_csv(pa.table(table)[:5000].append_column("y", labels), folder / "old.csv")


def metaheur(line, folder):
    """The command's seconds, and its peak megabytes as Linux reports them."""
    words, begun = [sys.executable, "-m", "metaheur", *line.split()], time.perf_counter()
    with subprocess.Popen(words, cwd=folder, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"metaheur {line} failed")
    return time.perf_counter() - begun, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=3_000_000)
    rows = parser.parse_args().rows
    print("| Columns | File, MB | Seconds | Peak memory, MB |\n|---|---|---|---|")
    for columns in (10, 25):
        with tempfile.TemporaryDirectory() as folder:
            # A child's peak begins at its parent's size, so the table is made elsewhere.
            with ProcessPoolExecutor(1) as elsewhere:
                elsewhere.submit(write, Path(folder), rows, columns).result()
            metaheur("fit rules old.csv --target y --seed 0 --out model.json", folder)
            seconds, peak = metaheur("predict model.json new.csv --rule --out out.csv", folder)
            size = Path(folder, "new.csv").stat().st_size / 1e6
            print(f"| {columns} | {size:.0f} | {seconds:.1f} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    main()
