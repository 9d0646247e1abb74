#!/usr/bin/env python3
"""Plots a sweep: its speedup, and the time of its largest functions at each layout.

    headroom sweep --threads 1,2,4,8 --repeat 3 -o sweep -- ./app
    plot_sweep.py sweep sweep.png
"""

import sys

import matplotlib.pyplot as plt  # type: ignore[import]

import headroom

LARGEST = 6


def plot_speedup(axes: plt.Axes, sweep: headroom.Tables) -> None:
    points = sweep["points"]
    threads = points["threads"].astype(int)
    spread = [points["speedup"] - points["speedup_min"], points["speedup_max"] - points["speedup"]]
    axes.plot(threads, points["ideal_speedup"], "--", color="grey", label="Ideal")
    axes.errorbar(threads, points["speedup"], [side.fillna(0).clip(0) for side in spread], fmt="o",
                  capsize=3, label="Measured, with the range of repeats")
    axes.set(xlabel="Threads in all", ylabel="Speedup", xticks=threads, ylim=(0, None))
    axes.legend()


def plot_functions(axes: plt.Axes, folder: str) -> None:
    tables = headroom.report(folder)
    runs = tables["run"].query("complete").set_index("run")
    functions = tables["functions"].groupby(["run", "name"])["cpu_s"].sum()
    if functions.empty:
        axes.set_title("No function was sampled")
        return
    by_run = functions.unstack(fill_value=0).reindex(runs.index).dropna()
    means = by_run.groupby([runs["threads"], runs["ranks"]]).mean()
    means.index = [f"{ranks} × {threads / ranks:g}" for threads, ranks in means.index]
    largest = means.max().nlargest(LARGEST).index
    shown = means[largest].assign(**{"(the rest)": means.drop(columns=largest).sum(axis=1)})
    shown.plot.bar(ax=axes, stacked=True, rot=0, legend=False, xlabel="Ranks × threads",
                   ylabel="CPU time of all threads (s)")
    # Matplotlib would take text between dollars for a formula, and hide a name that starts with _.
    names = [" " + name[:40].replace("$", r"\$") for name in shown.columns]
    axes.legend(axes.containers, names, loc="upper left", bbox_to_anchor=(1, 1))


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit("Usage: plot_sweep.py FOLDER PICTURE")
    folder, picture = sys.argv[1:]
    figure, (left, right) = plt.subplots(1, 2, figsize=(12, 4), constrained_layout=True)
    try:
        plot_speedup(left, headroom.scaling(folder, table="points"))
        plot_functions(right, folder)
        figure.savefig(picture)
    except (headroom.Error, OSError, ValueError) as failure:
        sys.exit(f"plot_sweep.py: {failure}")


if __name__ == "__main__":
    main()
