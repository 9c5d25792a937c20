"""`import metaheur` against `import numpy`, each timed inside a fresh interpreter.

python benchmarks/import_time.py
"""

import statistics
import subprocess
import sys

PROGRAM = "import time; t = time.perf_counter(); import {}; print(time.perf_counter() - t)"


def seconds(module):
    return float(subprocess.check_output([sys.executable, "-I", "-c", PROGRAM.format(module)]))


if __name__ == "__main__":
    pairs = [(seconds("numpy"), seconds("metaheur")) for _ in range(41)]
    numpy, metaheur = map(statistics.median, zip(*pairs, strict=True))
    print(f"numpy {numpy:.3f} s, metaheur {metaheur:.3f} s: {metaheur / numpy:.2f} times")
