"""The commands and their options."""

import argparse
from importlib.metadata import version
from pathlib import Path
from typing import NoReturn

from bayescheck.errors import InputError
from bayescheck.files.cells import SEPARATORS

_EXIT = "Exit status: 0 agree or done, 1 disagree, 2 bad input, 3 inconclusive, 4 internal error."


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def parser() -> argparse.ArgumentParser:
    top = _Parser(
        prog="bayescheck",
        description="Show that a Bayesian derivation is right. Try `bayescheck verify`.",
        epilog=_EXIT,
    )
    top.add_argument("--version", action="version", version=version("bayescheck"))
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, handler: str, purpose: str) -> argparse.ArgumentParser:
        new = commands.add_parser(
            name, help=purpose, description=purpose, epilog=_EXIT, allow_abbrev=False
        )
        new.set_defaults(handler=handler)
        return new

    verify = command(
        "verify", "regression:verify", "check the exact posterior against PyMC's samples"
    )
    _regression(verify, "default: a new folder in bayescheck-results, or none with --json")
    sampling = verify.add_argument_group("sampling")
    sampling.add_argument("--seed", type=int, default=0, metavar="S", help="default: 0")
    sampling.add_argument("--draws", type=int, metavar="N", help="in each chain (default: 8000)")
    sampling.add_argument("--chains", type=int, metavar="N", help="default: 4")
    sampling.add_argument(
        "--level", type=float, metavar="RATE", help="the false-alarm rate (default: 0.001)"
    )

    fit = command("fit", "regression:fit", "the exact posterior alone, without sampling")
    _regression(fit, "default: none, or a new folder in bayescheck-results with --predict")
    fit.add_argument("--seed", type=int, metavar="S", help="has no effect: nothing is random")

    check = command(
        "check",
        "grading:check",
        "mark the exercises in notebooks and .py files (this runs their code)",
    )
    check.add_argument(
        "files",
        nargs="+",
        type=Path,
        metavar="SUBMISSION",
        help="a file, a folder, or a zip from Moodle or Canvas",
    )
    check.add_argument(
        "--exercises",
        action="extend",
        nargs="+",
        default=[],
        metavar="WHAT",
        help="your own .py or .ipynb file, an exercise's name, or a lesson's number (default: a "
        "lesson's own exercises)",
    )
    check.add_argument(
        "--out", type=Path, metavar="DIR", help="write marks.csv, feedback pages and a summary"
    )
    check.add_argument(
        "--gradebook", type=Path, metavar="EXPORT", help="fill in a copy of the platform's CSV file"
    )
    check.add_argument(
        "--column", metavar="TITLE", help="the gradebook's column, if it has several"
    )
    check.add_argument(
        "--replace-grades",
        action="store_true",
        help="overwrite grades that are already in the gradebook (default: keep and list them)",
    )
    check.add_argument(
        "--seed", type=int, metavar="S", help="for the problems (default: a new one)"
    )
    check.add_argument(
        "--csv", type=Path, metavar="GRADES", help="write a row for each file and exercise"
    )
    check.add_argument(
        "--plot",
        type=Path,
        metavar="DIR",
        help="draw one file's posterior and predictive over PyMC's samples",
    )
    check.add_argument(
        "--time-limit",
        type=float,
        default=15,
        metavar="SECONDS",
        help="for each file; a cell or an exercise may take a third (default: 15)",
    )
    check.add_argument(
        "--memory-limit",
        type=int,
        default=2000,
        metavar="MB",
        help="for each file, on Linux (default: 2000)",
    )

    lessons = command("lessons", "course:lessons", "copy the course's notebooks into a folder")
    lessons.add_argument("folder", type=Path, metavar="DIR")
    lessons.add_argument(
        "--from",
        dest="source",
        type=Path,
        metavar="NOTEBOOK",
        help="make the students' copy of your own notebook instead (this runs its exercises)",
    )
    figures = command("figures", "course:figures", "draw the gallery into a folder")
    figures.add_argument("folder", type=Path, metavar="DIR")
    return top


def _regression(command: argparse.ArgumentParser, default_out: str) -> None:
    data = command.add_argument_group("data")
    data.add_argument(
        "file",
        nargs="?",
        type=Path,
        metavar="FILE",
        help="CSV, TSV, spaced text or .xlsx (default: the course example)",
    )
    data.add_argument(
        "--x",
        action="extend",
        nargs="+",
        default=[],
        metavar="COL",
        help="input columns, by name or by position from 1: numbers, categories or dates",
    )
    data.add_argument("--y", metavar="COL", help="the column to predict")
    data.add_argument(
        "--formula",
        metavar="TEXT",
        help='in place of --x, --y and --basis, such as "y ~ x * group + log(z)"',
    )
    data.add_argument("--noise-sd", metavar="COL", help="the column with each row's known noise sd")
    data.add_argument(
        "--drop-missing",
        action="store_true",
        help="leave out rows that lack a number in a used column",
    )
    data.add_argument("--header", type=row_number, metavar="ROW", help="the row of names, or none")
    data.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="'.' or ','")
    data.add_argument("--separator", choices=list(SEPARATORS))
    data.add_argument("--sheet", metavar="NAME", help="default: the first visible one")
    data.add_argument("--encoding", metavar="NAME", help="such as shift_jis (default: detected)")

    model = command.add_argument_group("model")
    model.add_argument(
        "--basis",
        choices=["polynomial", "gaussian", "sigmoid", "fourier", "columns"],
        help="default: polynomial",
    )
    model.add_argument(
        "--kernel",
        metavar="TEXT",
        help="a Gaussian process in place of a basis, with its settings by evidence, such as "
        '"RBF + RBF * Periodic(period=1)"',
    )
    model.add_argument(
        "--degree",
        type=int,
        metavar="K",
        help="the polynomial's degree (default: 1) or the Fourier order (default: 3)",
    )
    model.add_argument(
        "--centres",
        type=int,
        metavar="M",
        help="gaussian, sigmoid: how many, spread over x (default: 9)",
    )
    model.add_argument(
        "--width", type=float, metavar="S", help="gaussian, sigmoid (default: the centres' spacing)"
    )
    model.add_argument(
        "--period", type=float, metavar="P", help="fourier (default: twice each column's range)"
    )
    model.add_argument("--no-intercept", action="store_true", help="leave out the column of ones")
    model.add_argument(
        "--alpha",
        type=precisions,
        metavar="A",
        help="the precision of the prior N(0, I/α): one number, or one for each weight such as "
        "0,1,1, where 0 is flat; by maximum evidence, auto or per-weight (default for a file: a "
        "weak prior that does not depend on units)",
    )
    model.add_argument(
        "--beta",
        type=number_or_auto,
        metavar="B",
        help="the noise's precision (default for a file: auto)",
    )
    model.add_argument(
        "--unknown-noise",
        action="store_true",
        help="integrate the noise sd out, as happens anyway without --alpha and --beta",
    )

    output = command.add_argument_group("output")
    output.add_argument(
        "--out", type=Path, metavar="DIR", help=f"where the report goes ({default_out})"
    )
    output.add_argument(
        "--predict", type=Path, metavar="FILE", help="also predict at this table's x"
    )
    output.add_argument(
        "--json", action="store_true", help="print one JSON object and nothing else"
    )


def row_number(word: str) -> int:
    number = 0 if word == "none" else int(word)
    if number < 0:
        raise InputError(word)
    return number


def number_or_auto(word: str) -> float | str:
    return word if word == "auto" else float(word)


def precisions(word: str) -> float | str | list[float]:
    if "," in word:
        return [float(each) for each in word.split(",")]
    return word if word == "per-weight" else number_or_auto(word)
