"""`thorndike check`."""

from pathlib import Path
from typing import Annotated

import typer

from . import design_options as design
from . import options
from .output import progress_bar, save


def check(
    words: Annotated[list[str], typer.Argument(metavar="FIT", help="The folder of a fit.")],
    correct: design.Correct = None,
    pays: design.Pays = None,
    noise: design.Noise = None,
    task: design.Task = None,
    data: design.Data = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="COL...", help="Also give every statistic for each of their levels."),
    ] = None,
    criterion: Annotated[
        str | None,
        typer.Option(
            metavar="RIGHT/OF",
            help="For trials to criterion. By default the one that ended the phases, the task's, "
            "or 17/20.",
        ),
    ] = None,
    replicates: design.Replicates = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="By default one is drawn.")] = None,
    out: options.Out = None,
    force: options.Force = False,
    names: options.Names = False,
    plugins: options.Plugins = None,
) -> None:
    """Let the fitted subjects play their own design again: do they behave like the real ones?"""
    from .. import studies
    from ..core import InputError
    from ..studies.checking.check import REPLICATES
    from ..studies.results.manifest import MANIFEST

    options.load_plugins(plugins)
    sources, pays = design.parted(words, pays)
    if by and len(sources) > 1:  # the later words of `--by A B` arrive among the arguments too
        folders = [word for word in sources if (Path(word) / MANIFEST).exists()] or sources[:1]
        sources, by = folders, [*by, *(word for word in sources if word not in folders)]
    if len(sources) != 1:
        raise InputError(f"give the folder of one fit, not {len(sources)}: {' '.join(words)}.")
    source = Path(sources[0])
    fit = studies.load_result(source)
    folder = design.folder_beside(source, out, "check", force)
    replicates = REPLICATES if replicates is None else replicates
    with progress_bar("Playing", replicates * len(fit.info.get("rules", ()))) as bar:
        result = studies.check(
            fit,
            **design.keywords(correct, pays, noise, task, data),
            by=by,
            criterion=None if criterion is None else _pair(criterion),
            replicates=replicates,
            seed=seed,
            progress=bar.advance,
        )
    save(result, folder, force, names=names)


def _pair(text: str) -> tuple[int, int]:
    from ..core import InputError

    try:
        right, window = map(int, text.split("/"))
    except ValueError:
        raise InputError(f"'{text}' should be RIGHT/OF, such as 17/20.", "--criterion") from None
    return right, window
