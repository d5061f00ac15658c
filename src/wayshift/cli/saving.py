"""Checking outputs before the work, and keeping paid-for samples when the work ends early."""

from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from wayshift.cli import interrupts
from wayshift.core.errors import InputError, WorldError
from wayshift.core.files import check_suffix, check_writable, note_input
from wayshift.reporting.own_files import is_export, is_model, is_plot

if TYPE_CHECKING:
    from wayshift.network.network import Network
    from wayshift.router.router import Router

Inputs = Sequence[Path | str | None]
_ADVICE = "Give another name, or --force to replace it."


def check_model_output(path: Path, inputs: Inputs, force: bool) -> None:
    """A model replaces only a model, so that `-o roads.csv` cannot destroy a user's data."""
    if _would_replace(path, inputs) and not force and not is_model(path):
        raise InputError(f"{path}: it exists and is not a model. {_ADVICE}")


def check_export(path: Path, network: "Network", inputs: Inputs, force: bool) -> None:
    """An export replaces only an export, and not one that the model's network came from."""
    if not _would_replace(path, inputs) or force:
        return
    if path.suffix.lower() == ".npy":
        raise InputError(f"{path}: it exists, and an array does not say who wrote it. {_ADVICE}")
    if path.name == network.about.name:
        raise InputError(
            f"{path}: the model's network was read from a file of this name. {_ADVICE}"
        )
    if is_export(path):
        return
    from wayshift.reporting.export.osrm import is_our_speed_file

    if not is_our_speed_file(path, network):
        raise InputError(f"{path}: it exists and wayshift did not write it. {_ADVICE}")


def check_picture(path: Path, inputs: Inputs, force: bool) -> None:
    check_suffix(path, ".png", ".svg", ".pdf")
    if _would_replace(path, inputs) and not force and not is_plot(path):
        raise InputError(f"{path}: it exists and wayshift did not draw it. {_ADVICE}")


def check_results_folder(folder: Path, patterns: Sequence[str], force: bool) -> None:
    """Files of these names are replaced only in a folder where a study has been run."""
    from wayshift.studies.store import FILE

    if force or (folder / FILE).exists():
        return
    if taken := next((path for pattern in patterns for path in folder.glob(pattern)), None):
        raise InputError(f"{taken}: it exists, in a folder that holds no study's runs. {_ADVICE}")


def _would_replace(path: Path, inputs: Inputs) -> bool:
    """Whether `path` holds anything. `inputs` are files that the command has yet to read."""
    for source in filter(None, inputs):
        note_input(source)
    check_writable(path)
    return path.exists() and path.stat().st_size > 0


def check_distinct(*outputs: Path | None) -> None:
    places = [path.resolve() for path in outputs if path]
    if twice := next((path for path in places if places.count(path) > 1), None):
        raise InputError(f"{twice}: two outputs have this name.")


def train_and_save(train: Callable[[], "Router"], path: Path) -> "Router":
    """After Ctrl-C or a failure of the world, `path` is left alone and the work goes beside it."""
    router = None
    try:
        router = train()
        interrupts.hold()
        router.save(path)
    except (KeyboardInterrupt, WorldError) as error:
        partial = router or getattr(error, "router", None)
        if partial and (partial.steps or partial.summary.rehearsed):
            error.add_note(_keep(partial, path))
        raise
    interrupts.release()
    return router


def _keep(router: "Router", path: Path) -> str:
    names = (f"{path.stem}.partial{f'-{n}' * (n > 1)}.npz" for n in count(1))
    beside = next(place for name in names if not (place := path.with_name(name)).exists())
    what = f"The {router.steps:,} samples taken" if router.steps else "The values learnt"
    try:
        router.save(beside)
    except InputError as error:
        return f"{what} could not be saved: {error}"
    return f"{what} are saved in {beside}, and `wayshift adapt` can go on from it."
