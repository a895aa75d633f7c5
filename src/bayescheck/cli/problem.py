"""From options to a problem: the data, the model, α and β."""

from argparse import Namespace
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bayescheck import datasets
from bayescheck.analytic.evidence import tune
from bayescheck.analytic.gaussian_process import read_for
from bayescheck.analytic.integrated_process import integrate_hyperparameters
from bayescheck.analytic.kernel_search import tune_process
from bayescheck.analytic.numerics.design import Design, design, with_noise
from bayescheck.analytic.relevance import tune_each
from bayescheck.cli import basis
from bayescheck.cli.kernel_text import parse_kernel
from bayescheck.cli.terminal import progress
from bayescheck.errors import InputError
from bayescheck.files.cells import SEPARATORS
from bayescheck.files.table import Options, Table, read_data, read_for_formula, read_inputs
from bayescheck.inputs import Array, per_weight, positive
from bayescheck.summary import Section
from bayescheck.tables.columns import Category
from bayescheck.tables.encoding import encoded, needs_encoding

_EXCLUDES = {
    "formula": ["x", "y", "kernel", *basis.OPTIONS],
    "kernel": ["alpha", "unknown_noise", *basis.OPTIONS],
    "noise_sd": ["beta", "unknown_noise"],
}
_MANY_ROWS = 500_000


@dataclass(frozen=True, eq=False)
class Problem:
    """`alpha` is None for the default prior, and `beta` is None if σ is to be integrated out.

    Attributes
    ----------
    row_beta
        That of each row, with --noise-sd. `beta` is then one over their mean variance.
    tuned
        The closed form whose α, β or kernel the evidence chose, if it was asked to.
    predictor
        With --kernel: `tuned`, with its hyperparameters integrated out.
    new
        The rows of --predict.
    """

    table: Table
    data: Design
    alpha: Any
    beta: float | None
    row_beta: Array | None
    new: Table | None
    lines: list[str]
    tuned: Any = None
    predictor: Any = None

    @property
    def section(self) -> Section:
        return Section("Data", lines=self.lines, key="data")

    def new_rows(self) -> tuple[Any, dict[str, Array]]:
        """What to call `predict` with."""
        assert self.new
        features = self.data.features
        width = len(features.columns)
        x = features.as_given(features.inputs(self.new.part(slice(width))))
        return x, {"beta": _row_beta(self.new)} if len(self.new.names) > width else {}


def load(arguments: Namespace) -> Problem:
    _check_options(arguments)
    kernel = None if arguments.kernel is None else parse_kernel(arguments.kernel)
    course = arguments.file is None and not kernel
    alpha = datasets.COURSE_ALPHA if course and arguments.alpha is None else arguments.alpha
    beta = datasets.COURSE_BETA if course and arguments.beta is None else arguments.beta
    beta = None if beta in (None, "auto") else positive(beta, "beta")

    table = _table(arguments)
    used = len(table.names) - bool(arguments.noise_sd)
    lines = [table.account]
    if arguments.formula:
        data = design(arguments.formula, table.part(slice(used)), None)
        lines.append(f"Formula: {arguments.formula}; {data.size:,} weights.")
    elif kernel:
        data = read_for(kernel, table.part(slice(used - 1)), table.part(slice(used - 1, used)))
    else:
        data, described = _with_a_basis(arguments, table, used - 1)
        lines.append(f"Basis: {described}; {data.size:,} weights.")
    if data.y.ndim > 1:
        raise InputError("The command line takes one output: put one term to the left of ~.")
    row_beta = _row_beta(table) if arguments.noise_sd else None
    if row_beta is not None:
        data, beta = with_noise(data, None, None, row_beta, None)
        lines.append(f"The column {table.names[-1]!r} gives each row's noise sd.")
    problem = Problem(table, data, None, beta, row_beta, _new(arguments, data), lines)
    if problem.new:
        problem.new_rows()  # An unseen level is refused before any long work.

    if kernel:
        progress("Fitting the kernel")
        tuned = tune_process(data, kernel, beta, None)
        chosen = (
            "The kernel's settings and the mean"
            if beta
            else "The kernel's settings, the mean and β"
        )
        return replace(
            problem,
            tuned=tuned,
            predictor=integrate_hyperparameters(tuned, kernel),
            beta=tuned.beta,
            lines=[*lines, f"{chosen} were chosen by maximum evidence."],
        )
    if len(data.y) > _MANY_ROWS:
        progress(f"Fitting {len(data.y):,} rows")
    if arguments.unknown_noise:
        lines += ["--beta is not used, because σ is inferred."] if beta and arguments.beta else []
        return replace(problem, alpha=alpha, beta=None)
    return _with_precisions(problem, alpha)


def _check_options(arguments: Namespace) -> None:
    """Before a long read."""

    def given(option: str) -> bool:
        value = getattr(arguments, option)
        return value is not None and value is not False and value != []

    for option, others in _EXCLUDES.items():
        if given(option) and (clash := next(filter(given, others), None)):
            raise InputError(f"--{option} and --{clash} do not go together.".replace("_", "-"))
    if arguments.file is None and any(map(given, ["x", "y", "formula", "noise_sd"])):
        raise InputError(
            "--x, --y, --formula and --noise-sd name the columns of a FILE, which comes first."
        )
    if arguments.unknown_noise and (
        arguments.alpha in (0, "auto", "per-weight") or isinstance(arguments.alpha, list)
    ):
        raise InputError(
            "--unknown-noise takes one positive --alpha, or none. An α that the evidence chose "
            "would be treated as known, which makes the intervals too narrow."
        )
    if isinstance(arguments.alpha, float):
        positive(arguments.alpha, "alpha", or_zero=True)
    basis.check_options(arguments)


def _table(arguments: Namespace) -> Table:
    if arguments.file is None:
        values = np.column_stack(datasets.course_example())
        return Table(values, ["x", "y"], 0, "The built-in course example.")
    options = Options(
        header=arguments.header,
        decimal=arguments.decimal,
        separator=SEPARATORS.get(arguments.separator),
        sheet=arguments.sheet,
        drop_missing=arguments.drop_missing,
        encoding=arguments.encoding,
    )
    if arguments.formula:
        return read_for_formula(
            arguments.file, arguments.formula, options, progress, arguments.noise_sd
        )
    return read_data(
        arguments.file, arguments.x, arguments.y, options, progress, arguments.noise_sd
    )


def _new(arguments: Namespace, data: Design) -> Table | None:
    if not arguments.predict:
        return None
    # Its rows, header and sheet are its own.
    shared = Options(decimal=arguments.decimal, encoding=arguments.encoding, suggests_options=False)
    columns, kinds = data.features.columns, data.features.kinds
    return read_inputs(arguments.predict, columns, shared, kinds, arguments.noise_sd)


def _with_a_basis(arguments: Namespace, table: Table, inputs: int) -> tuple[Design, str]:
    x = table.part(slice(inputs))
    x = encoded(x) if needs_encoding(x) else x
    levels = [j for j, kind in enumerate(x.kinds) if isinstance(kind, Category)]
    chosen, described = basis.basis_from(
        arguments, np.delete(x.values, levels, 1) if levels else x.values
    )
    described += ", and a shift for each level" if levels else ""
    return design(x, table.part(slice(inputs, inputs + 1)), chosen), described


def _row_beta(table: Table) -> Array:
    sds = table.values[:, -1]
    if not (usable := (sds > 1e-75) & (sds < 1e75)).all():
        raise InputError(
            f"A noise sd must be positive, but the column {table.names[-1]!r} holds "
            f"{sds[usable.argmin()]:g}."
        )
    return sds**-2


def _with_precisions(problem: Problem, asked: Any) -> Problem:
    data, beta, lines = problem.data, problem.beta, problem.lines
    if asked is None:
        return problem
    alpha: Any = None if asked in ("auto", "per-weight") else per_weight(asked, data.features.names)
    if alpha is not None and beta:
        return replace(problem, alpha=alpha)
    if alpha is not None and (np.ndim(alpha) or not alpha):
        raise InputError("With this --alpha, give the noise too: --beta or --noise-sd.")
    tuned: Any = tune_each(data, beta) if asked == "per-weight" else tune(data, alpha, beta)
    which = "α was" if beta else "β was" if alpha else "α and β were"
    lines = [*lines, f"{which} chosen by maximum evidence."]
    return replace(problem, alpha=tuned.alpha, beta=tuned.beta, tuned=tuned, lines=lines)
