"""`wayshift demo`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wayshift.cli.console import say
from wayshift.cli.options import Force
from wayshift.core.wording import listed

if TYPE_CHECKING:
    from wayshift.reporting.demo import Story
    from wayshift.reporting.recording import Recording

_Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder for its files.")]
_Seed = Annotated[
    int, typer.Option(metavar="N", min=0, max=2**32, help="Another town and traffic.")
]


def command(out: _Out = Path("out/demo"), seed: _Seed = 0, force: Force = False) -> None:
    """See the whole story on a generated town.

    It learns from GPS pings, closes a bridge, hides a jam, recovers, and writes a report.
    """
    from wayshift.cli.progress import Progress
    from wayshift.reporting import demo

    demo.prepare(out, force)
    story = demo.Story(seed)
    with Progress("Learning (the first run also compiles)"):
        opening = _opening(story)
    say(opening)
    with Progress("Recovering") as progress:
        runs = {}
        for label in demo.RIVALS:
            progress.stage(f"Recovering: {label}")
            runs[label] = story.runs(label)
        progress.stage("Writing")
        story.write(out)
        demo.write_guide(out, story.commands())
    say(_outcome(story, runs))
    say(f"\nOpen {out / 'report.html'} to see the detours. Then try:")
    say("\n".join(f"  {line}" for line in [f"cd {shlex.quote(str(out))}", *story.commands()]))


def _opening(story: "Story") -> str:
    from wayshift.methods.learning import adapt, solve
    from wayshift.methods.measures import gap
    from wayshift.reporting import demo
    from wayshift.worlds.simulator import Simulator

    town, usual = story.town, Simulator(story.town, story.usual)
    naive = gap(solve(town), usual).gap
    blind = gap(adapt(story.before, story.world.network), story.world).gap
    return (
        f"A town has {len(town.nodes):,} junctions and four bridges. Trips go everywhere.\n\n"
        f"1. Learn. Routes planned on the speed limits take {naive:.1%} longer than the best.\n"
        f"   After {len(story.pings):,} GPS pings of {demo.TRIPS:,} trips, that gap is "
        f"{gap(story.before, usual).gap:.1%}.\n"
        f"2. Change. {demo.CLOSED} closes. Unannounced, a jam makes {demo.JAMMED} "
        f"{demo.SLOWDOWN:g} times slower.\n"
        f"   Replanning round the closure alone leaves a gap of {blind:.1%}."
    )


def _outcome(story: "Story", runs: dict[str, list["Recording"]]) -> str:
    from wayshift.reporting.demo import RUNS, samples_needed
    from wayshift.reporting.map_geometry import street_names

    after = story.after
    found = listed(street_names(after.network, after.trace.changed)) or "no street"
    lines = [
        f"3. Recover. Repair takes {after.steps:,} samples where it chooses, and stops at a gap of "
        f"{after.summary.gap:.2%}.\n   It finds a change on {found}.",
        "4. Compare. The papers' methods serve one destination, here the town's centre.\n"
        f"   Samples until the gap stays within 1%, median of {RUNS} runs:\n",
    ]
    for label, each in runs.items():
        median, spread = samples_needed(each)
        lines.append(f"   {label:<20}{median:>15}   ({spread})")
    return "\n".join(lines)
