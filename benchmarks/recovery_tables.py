"""The results of recovery.py as Markdown tables."""

import numpy as np


def table(title: str, header: list[str], rows: list[list[str]]) -> None:
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(row) + " |")


def median(runs) -> float:
    """The upper median, so that it is never an average with inf."""
    return sorted(runs)[len(runs) // 2]


def steps(runs, cap: int) -> str:
    middle, failed = median(runs), int(np.isinf(runs).sum())
    if np.isinf(middle):
        return f"> {cap:,}"
    return f"{middle:,.0f}" + f" ({failed} unrecovered)" * bool(failed)


def against(ours, baselines: dict, cap: int) -> list[str]:
    """The baseline with the best median, its steps, and how many times ours that is."""
    name = min(baselines, key=lambda each: median(baselines[each]["runs"]))
    runs = baselines[name]["runs"]
    theirs = min(median(runs), cap)
    if not median(ours):
        ratio = "no samples" if theirs else "neither needs any"
    else:
        ratio = (
            "> " * (theirs == cap)
            + f"{theirs / median(ours):,.{int(theirs < 20 * median(ours))}f}x"
        )
    return [f"{steps(runs, cap)}, {name}" if 0 < theirs < cap else steps(runs, cap), ratio]


def print_tables(results: dict, caps: dict) -> None:
    chosen, demand, claims = [], [], []
    for (name, scenario), parts in results.items():
        if all(("baselines", key) in parts for key in caps) and ("repair", "demand") in parts:
            ours = parts["repair", "chosen"]
            row = [scenario, name, steps(ours, caps["chosen"])]
            for key in ("chosen", "model-free"):
                row += against(ours, parts["baselines", key], caps[key])
            chosen.append(row)
            ours = parts["repair", "demand"]
            row = [scenario, name, steps(ours, caps["demand"])]
            row += against(ours, parts["baselines", "demand"], caps["demand"])
            if ("repair", "regret") in parts:
                mine = median(parts["repair", "regret"])
                best = min(median(each["runs"]) for each in parts["baselines", "regret"].values())
                demand.append([*row, f"{mine:.2%}", f"{best:.2%}", f"{mine / best:.2f}"])
            elif row[4] != "neither needs any":
                demand.append([*row, "", "", ""])
    for scenario in [*dict.fromkeys(scenario for _, scenario in results), "all"]:
        row = [scenario]
        for heavy in (False, True):
            cells = [parts for key, parts in results.items() if scenario in (key[1], "all")]
            runs = [run for parts in cells for run in parts.get(("claims", heavy), [])]
            row += claimed(runs)[heavy * 2 :] if runs else []
        claims.append(row)
    header = ["Scenario", "Map", "repair", "Best rival", "Ratio"]
    table("Chosen starts", [*header, "Best of copy, error, w-copy", "Ratio"], chosen)
    table("Demand trips", [*header, "Regret", "Best rival's", "Share"], demand)
    header = ["Scenario", "Steps", "ms a step", "Gap within 2%", "Intervals cover"]
    table(
        "Left to stop by itself", [*header, "Heavy tails: within 2%", "Heavy tails: cover"], claims
    )
    for heavy, label in ((False, "lognormal"), (True, "heavy-tailed")):
        still = [parts for key, parts in results.items() if key[1] == "no change"]
        if growth := [r["gap"] - r["idle"] for p in still for r in p.get(("claims", heavy), [])]:
            print(
                f"\nWith no change and {label} noise, the gap grows by a median of "
                f"{100 * median(growth):.3f} points, and by {100 * max(growth):.3f} at most."
            )


def claimed(runs: list[dict]) -> list[str]:
    pace = 1000 * sum(run["seconds"] for run in runs) / sum(run["steps"] for run in runs)
    return [
        f"{median([run['steps'] for run in runs]):,}",
        f"{pace:.2f}",
        f"{np.mean([run['gap'] <= 0.02 for run in runs]):.0%}",
        f"{np.mean([run['covered'] for run in runs]):.0%}",
    ]
