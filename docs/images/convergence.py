"""Draw the README's picture: medians and quartiles over 15 seeds."""

from pathlib import Path

import metaheur as mh

study = mh.compare(
    ["rastrigin", "rosenbrock", "tsp"], ["auto", "ga", "pymoo:ga", "random"], budget=5000
)
figure = study.plot_convergence()
figure.set_size_inches(10, 2.9)
figure.savefig(Path(__file__).with_suffix(".png"), dpi=100)
