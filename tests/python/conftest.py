"""Finds the package that was built with the library, in the bundle or in the checkout."""

import contextlib
import os
import sys
from pathlib import Path

import pytest

ABOVE = Path(__file__).resolve().parents[1]
BUILD = ABOVE if (ABOVE / "lib").exists() else ABOVE.parent / os.environ.get("NDOPS_BUILD_FOLDER", "build")
sys.path.insert(0, str(BUILD / "python"))
os.environ["PYTHONPATH"] = os.pathsep.join([sys.path[0], *filter(None, [os.environ.get("PYTHONPATH")])])
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"


@pytest.fixture
def gpu():
    import ndops

    if ndops.cuda_device_count() == 0:
        pytest.skip("there is no GPU")
    yield "cuda:0"
    # A bad index that no read has reported would be raised in another test.
    for _ in range(10):
        with contextlib.suppress(ndops.IndexError):
            ndops.Context("cuda").synchronize()


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    return "cpu" if request.param == "cpu" else request.getfixturevalue("gpu")
