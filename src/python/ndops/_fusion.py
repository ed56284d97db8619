"""The decorator that fuses a function's ops."""

import functools
from collections.abc import Callable
from typing import Any

from ndops import _core


def _as_own(value: Any) -> Any:
    is_foreign_array = hasattr(type(value), "__dlpack__") and not isinstance(value, _core.NDArray)
    return _core.asarray(value) if is_foreign_array else value


def fuse[Result](function: Callable[..., Result]) -> Callable[..., Result]:
    """Has a function's elementwise ops, casts and closing reductions share kernels. It runs at every call.

    Arguments that are other libraries' arrays reach it as NDArrays, with no copy, so that their operators are ndops's.
    """

    @functools.wraps(function)
    def fused(*arguments: Any, **keywords: Any) -> Result:
        named = {name: _as_own(value) for name, value in keywords.items()}
        result: Result = _core._call_fused(functools.partial(function, *map(_as_own, arguments), **named))
        return result

    return fused
