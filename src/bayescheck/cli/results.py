"""The files that `fit` and `verify` leave behind."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from bayescheck.cli import side_by_side
from bayescheck.cli.problem import Problem
from bayescheck.cli.record import predictions
from bayescheck.files import folder as folders
from bayescheck.files.report import Picture, write_report
from bayescheck.files.spreadsheet import write_csv
from bayescheck.plots import agreement, fits, style
from bayescheck.regression.model_fit import Regression
from bayescheck.summary import Section

_DEFAULT_PARENT = Path("bayescheck-results")
# With more rows, a value for each row and draw would make trace.nc too large to hand in.
_FEW_ROWS = 100
_BULKY = ["log_likelihood", "posterior_predictive"]


def check_folder(folder: Path, *, predicting: bool) -> None:
    names = ["report.html", "result.json"]
    folders.check_free(folder, "report", [*names, "predictions.csv"] if predicting else names)


def write(
    folder: Path | None,
    problem: Problem,
    regression: Regression | None,
    result: Any,
    sections: Sequence[Section],
    record: dict[str, Any],
) -> tuple[Path, list[str]]:
    """Returns the folder, and the names of the files beside the report."""
    folder = folder or folders.new_run_folder(_DEFAULT_PARENT)
    with folders.replacing(folder, "report") as staging:
        figures = list(_figures(problem, regression, result))
        pictures = [Picture(staging / f"{kind}.png", caption) for kind, caption, _ in figures]
        jobs = [partial(_save, draw, staging / f"{kind}.png") for kind, _, draw in figures]
        if result and result.run:
            jobs.append(partial(_save_trace, result, len(problem.data.y), staging / "trace.nc"))
        side_by_side.run(jobs)
        if regression and problem.new:
            _write_predictions(staging / "predictions.csv", problem, regression)
        (staging / "result.json").write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")
        names = [path.name for path in folders.written(staging)]
        write_report(staging / "report.html", sections, pictures, record)
    return folder, names


def _write_predictions(path: Path, problem: Problem, regression: Regression) -> None:
    assert problem.new
    columns, new = predictions(problem, problem.predictor or regression.exact), problem.new
    inputs = list(regression.data.features.columns)
    # An input keeps its name unless a result has it, so programs find the results by name.
    for index, name in enumerate(inputs):
        while name in columns or (name != inputs[index] and name in inputs):
            name = f"input_{name}"
        inputs[index] = name
    # Times one, so that true and false are written as 1 and 0.
    results = zip(*((1 * each).tolist() for each in columns.values()), strict=True)
    rows = ([*new.cells(i)[: len(inputs)], *row] for i, row in enumerate(results))
    write_csv(path, chain([[*inputs, *columns]], rows))


def _save(draw: Callable[[], Any], path: Path) -> None:
    style.save(draw(), path)


def _save_trace(result: Any, rows: int, path: Path) -> None:
    trace = result.trace.drop_nodes(_BULKY if rows > _FEW_ROWS else [], errors="ignore")
    # Built in memory, because HDF5 crashes the process after a write to disk has failed.
    path.write_bytes(trace.to_netcdf(engine="h5netcdf"))


def _figures(
    problem: Problem, regression: Regression | None, result: Any
) -> Iterator[tuple[str, str, Any]]:
    """Each one's kind, its caption, and what draws it."""
    if not regression:
        return
    kinds = agreement.available(result) if result else []
    if "predictive" in kinds:
        yield "predictive", fits.CAPTIONS["predictive"], partial(result.plot, "predictive")
    else:
        caption = "The exact predictions over the data."
        yield "predictive", caption, partial(fits.draw, regression, "predictive")
    if problem.new and regression.data.features.axis:
        shown = replace(regression, exact=problem.predictor or regression.exact)
        inputs = regression.data.features.inputs(problem.new_rows()[0])
        yield (
            "predictions",
            fits.CAPTIONS["predictions"],
            partial(fits.draw, shown, "predictive", inputs),
        )
    for kind in fits.kinds(regression)[1:]:
        yield kind, fits.CAPTIONS[kind], partial(fits.draw, regression, kind)
    for kind, caption in agreement.CAPTIONS.items():
        if kind in kinds:
            yield kind, caption, partial(result.plot, kind)
