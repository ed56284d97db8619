"""Sorting, selecting, scanning and grouping on the GPU or the CPU, for any library's arrays, with no copy."""

import typing

# The extension looks up _foreign's functions under a C++ lock, where a first import would deadlock with the GIL.
from ndops import _core, _errors, _foreign  # noqa: F401
from ndops._core import *  # noqa: F403
from ndops._core import __version__ as __version__
from ndops._errors import *  # noqa: F403
from ndops._fusion import fuse as fuse
from ndops._types import ArrayLike as ArrayLike
from ndops._types import DType as DType

# A type checker that saw this would pass every misspelt name.
if not typing.TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Finds an op by a synonym, or suggests the nearest name."""
        try:
            return getattr(_core, _core.op_name(name))
        except _errors.Error as error:
            raise AttributeError(str(error)) from None
