"""The default trainer against DAgger and LOLS: python benchmarks/defaults.py [ROW ...]

L2S_DATA must name the corpora's folder. The last row, `parser`, takes minutes.
"""

import sys
from statistics import mean, stdev

from common import table, timed
from tasks import (
    coreference,
    dear_miss,
    knapsacks,
    lemmas,
    letters,
    long_items,
    parser,
    poor_oracle,
    segments,
    summaries,
    sweeps,
    tours,
    yeast,
)

import l2s

QUICK = 3  # seconds; a quicker fit is repeated with two more seeds
ROWS = {
    "lemmas": lemmas.problem,
    "sweeps": sweeps.problem,
    "coreference": coreference.problem,
    "letters": letters.problem,
    "yeast": yeast.problem,
    "segments": segments.problem,
    "summaries": summaries.problem,
    "tours": tours.problem,
    "knapsacks": knapsacks.problem,
    "poor-oracle": poor_oracle.problem,
    "short-items": lambda: long_items.problem(50),
    "long-items": lambda: long_items.problem(4000, skip="lols"),
    "dear-miss": dear_miss.problem,
    "parser": parser.problem,
}


def trial(problem, algorithm, seed):
    model = l2s.Model(problem.task, algorithm, problem.epochs, seed, progress=False)
    seconds, _ = timed(lambda: model.fit(*problem.train))
    return seconds, problem.score(model)


def measure(problem, algorithm):
    """The mean seconds of a fit, and the table's cell."""
    trials = [trial(problem, algorithm, 0)]
    if trials[0][0] < QUICK:
        trials += [trial(problem, algorithm, seed) for seed in (1, 2)]
    times, scores = zip(*trials, strict=True)
    spread = f" ± {stdev(scores):.{problem.digits}f}" if len(scores) > 1 else ""
    return mean(times), f"{mean(scores):.{problem.digits}f}{spread}, {mean(times):.2f} s"


def row(problem):
    (base, dagger), (_, lols) = (
        (None, "-") if name == problem.skip else measure(problem, name) for name in ("dagger", "lols")
    )
    seconds, default = measure(problem, None)
    return problem.title, dagger, lols, default, f"{seconds / base:.1f}x" if base else "-"


if __name__ == "__main__":
    names = sys.argv[1:] or list(ROWS)
    if unknown := [name for name in names if name not in ROWS]:
        sys.exit(f"no row is called {unknown[0]}; choose from {', '.join(ROWS)}")
    header = ["Task", "DAgger", "LOLS", "Default", "Default's time over DAgger's"]
    table("Score and training time: ± is over 3 seeds, else seed 0", header, (row(ROWS[name]()) for name in names))
