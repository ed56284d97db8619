"""Linear systems and decompositions, of large matrices and of batches of tiny ones; and Fourier transforms."""

from functools import partial

import numpy as np
import torch
from torch import randn
from work import Family, M, Size, Work


def definite(*shape: int) -> torch.Tensor:
    """Symmetric matrices of the last extent's size, whose eigenvalues are from 1 to about 5."""
    n = shape[-1]
    root = randn(*shape, n)
    return torch.eye(n) + root @ root.mT / n


def solve(a: torch.Tensor, sides: int) -> Work:
    return Work("solve", [a, randn(*a.shape[:-1], sides)], torch.linalg.solve, in_numpy=np.linalg.solve)


def cholesky(a: torch.Tensor) -> Work:
    return Work("cholesky", [a], torch.linalg.cholesky, in_numpy=np.linalg.cholesky)


def eigh(a: torch.Tensor) -> Work:
    return Work("eigh", [a], torch.linalg.eigh, in_numpy=np.linalg.eigh)


def linalg(big: Size, near: Size) -> Family:
    return {
        "solve": lambda: solve(definite(big(4096)), 16),
        "solve-batch-6": lambda: solve(definite(big(M), 6), 1),
        "cholesky": lambda: cholesky(definite(big(8192))),
        "cholesky-batch-16": lambda: cholesky(definite(big(131072), 16)),
        "inverse-batch-4": lambda: Work("inverse", [definite(big(M), 4)], torch.linalg.inv, in_numpy=np.linalg.inv),
        "eigh": lambda: eigh(definite(big(1024))),
        "eigh-batch-3": lambda: eigh(definite(big(16384), 3)),
        "svd-tall": lambda: Work(
            "svd",
            [randn(big(65536), near(128))],
            partial(torch.linalg.svd, full_matrices=False),
            compared=((1, 1),),
            in_numpy=partial(np.linalg.svd, full_matrices=False),
        ),
        "qr-tall": lambda: Work(
            "qr",
            [randn(big(65536), near(128))],
            torch.linalg.qr,
            compared=((0, 0), (1, 1)),
            in_numpy=np.linalg.qr,
            seen_as=torch.abs,
        ),
        "lstsq-tall": lambda: Work(
            "lstsq",
            [randn(big(65536), near(128)), randn(big(65536), 1)],
            lambda a, b: torch.linalg.lstsq(a, b).solution,
            in_numpy=lambda a, b: np.linalg.lstsq(a, b)[0],
        ),
        "rfft-rows": lambda: Work("rfft", [randn(big(65536), 1024)], torch.fft.rfft, in_numpy=np.fft.rfft),
        "fft-2d": lambda: Work(
            "fft",
            [randn(big(32), 1024, 1024, dtype=torch.complex64)],
            torch.fft.fft2,
            {"axes": (1, 2)},
            in_numpy=np.fft.fft2,
        ),
    }
