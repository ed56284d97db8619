"""Dtypes, and the types in the package's signatures."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import DTypeLike as NumPyDTypeLike

from ndops._errors import DTypeError


class DLPackArray(Protocol):
    """An array of any library that offers DLPack."""

    def __dlpack_device__(self) -> Any: ...


class TorchDType(Protocol):
    @property
    def is_floating_point(self) -> bool: ...


type ArrayLike = DLPackArray | complex | np.generic | Sequence[Any]
type DTypeLike = NumPyDTypeLike | TorchDType


def dtype_name(dtype: Any) -> str:
    """The name of a dtype of NumPy's, CuPy's, JAX's or PyTorch's, or of bool, int or float."""
    if type(dtype).__module__ == "torch":
        name = str(dtype).removeprefix("torch.")
    else:
        try:
            name = str(np.dtype(dtype).name)
        except (TypeError, ValueError):
            raise DTypeError(f"ndops: expected a dtype, got {dtype!r}") from None
    if name == "float8_e4m3":
        raise DTypeError("ndops: that float8_e4m3 has infinities, which ndops's lacks; use float8_e4m3fn")
    return "float8_e4m3" if name == "float8_e4m3fn" else name


class DType(str):
    """A dtype's name, such as "float32". It also equals that dtype in NumPy and in PyTorch."""

    __slots__ = ()
    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        try:
            return other is not None and str(self) == (str(other) if isinstance(other, str) else dtype_name(other))
        except DTypeError:
            return False

    def __ne__(self, other: object) -> bool:
        return not self == other
