"""From options to a basis."""

from argparse import Namespace

import numpy as np

from bayescheck import datasets
from bayescheck.analytic import bases
from bayescheck.analytic.polynomial import MAX_DEGREE, Polynomial
from bayescheck.errors import InputError
from bayescheck.inputs import Array, whole

_GOES_WITH = {
    "degree": ("polynomial", "fourier"),
    "centres": ("gaussian", "sigmoid"),
    "width": ("gaussian", "sigmoid"),
    "period": ("fourier",),
}
OPTIONS = ["basis", "no_intercept", *_GOES_WITH]


def check_options(arguments: Namespace) -> None:
    kind = arguments.basis or "polynomial"
    for option, kinds in _GOES_WITH.items():
        if getattr(arguments, option) is not None and kind not in kinds:
            raise InputError(f"--{option} goes with --basis {' or '.join(kinds)}.")
    if kind == "polynomial":
        whole(arguments.degree or 0, "--degree", 0, MAX_DEGREE)


def basis_from(arguments: Namespace, x: Array) -> tuple[bases.Basis, str]:
    """For the quantities x, and in words."""

    def option(name: str, default: float) -> float:
        return default if getattr(arguments, name) is None else getattr(arguments, name)

    kind, intercept = arguments.basis or "polynomial", not arguments.no_intercept
    if kind == "columns" or not x.shape[1]:
        return bases.Columns(intercept), "the columns as they are"
    if kind == "polynomial":
        degree = int(option("degree", 1 if arguments.file else datasets.COURSE_DEGREE))
        return Polynomial(degree, intercept), f"polynomial of degree {degree}"
    reaches = [float(each) or 1.0 for each in np.ptp(x, axis=0)]
    if kind == "fourier":
        order, periods = int(option("degree", 3)), [option("period", 2 * each) for each in reaches]
        listed = ", ".join(dict.fromkeys(f"{period:.6g}" for period in periods))
        basis = bases.FourierBasis(order, tuple(periods), intercept)
        return basis, f"Fourier of order {order}, period {listed}"
    if x.shape[1] > 1:
        raise InputError(
            f"--basis {kind} takes one x column. From Python, give it centres in several."
        )
    count = whole(option("centres", 9), "--centres", 2, bases.MAX_WEIGHTS)
    width = option("width", reaches[0] / (count - 1))
    family = bases.GaussianBasis if kind == "gaussian" else bases.SigmoidBasis
    local = family(np.linspace(x.min(), x.max(), count), width, intercept)
    return local, f"{count} {kind} functions of width {width:.6g}"
