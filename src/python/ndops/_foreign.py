"""What the extension module needs to know of other libraries. Only NumPy is ever imported."""

import re
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ndops._errors import AccessError, ArgumentError, DTypeError, ShapeError

NOT_IN_NUMPY = ("bfloat16", "float8_e4m3", "float8_e5m2")

# For the ufunc behind each of NumPy's operators, the method that takes its left operand.
REFLECTED_METHODS = {
    np.add: "__radd__", np.subtract: "__rsub__", np.multiply: "__rmul__", np.divide: "__rtruediv__",
    np.floor_divide: "__rfloordiv__", np.remainder: "__rmod__", np.power: "__rpow__", np.matmul: "__rmatmul__",
    np.bitwise_and: "__rand__", np.bitwise_or: "__ror__", np.bitwise_xor: "__rxor__",
    np.left_shift: "__rlshift__", np.right_shift: "__rrshift__", np.equal: "__eq__", np.not_equal: "__ne__",
    np.less: "__gt__", np.less_equal: "__ge__", np.greater: "__lt__", np.greater_equal: "__le__",
}  # fmt: skip


def needs_copy(source: Any) -> bool:
    """Whether DLPack cannot describe it, as with a list, another byte order, or a field of packed records."""
    if isinstance(source, np.ndarray):
        is_plain = source.dtype.isnative and source.flags.aligned and source.dtype.kind in "biufc"
        if is_plain and source.dtype.kind == "c":  # NumPy aligns a complex number only as it does a part
            is_plain = all(step % source.itemsize == 0 for step in (source.ctypes.data, *source.strides))
        return not is_plain and not hasattr(source, "fill_value")
    return isinstance(source, np.generic) or not hasattr(source, "__dlpack__")


def as_numpy(source: Any, dtype: str | None = None) -> NDArray[Any]:
    """A NumPy array in C order, which DLPack can describe."""
    try:
        array = np.asarray(source)
        if dtype and array.dtype.kind in "biuf":
            array = np.asarray(source, dtype)
    except OverflowError as error:
        raise DTypeError(f"ndops: {error}") from None
    except ValueError as error:
        raise ShapeError(f"ndops: {error}") from None
    if array.dtype.kind not in "biufc":
        raise DTypeError(f"ndops: expected numbers, got {type(source).__name__} with the dtype {array.dtype}")
    if array.dtype.kind == "c" and array.ctypes.data % array.itemsize:
        array = array.copy()
    return np.require(array, array.dtype.newbyteorder("="), ["A", "C"])


def capsule_of(source: Any, stream: int | None) -> Any:
    """Asks for DLPack 1.0, and settles for the version before it."""
    try:
        return source.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:
        return source.__dlpack__(stream=stream)


def to_numpy(array: Any, dtype: Any, copy: bool | None) -> NDArray[Any]:
    """NDArray's `__array__`."""
    widens = array.dtype in NOT_IN_NUMPY
    if widens and dtype is None:
        raise DTypeError(f"ndops: NumPy has no {array.dtype}; ask for a dtype, or call astype('float32')")
    if widens or array.device != "cpu":
        if copy is False:
            raise AccessError(f"ndops: NumPy cannot share {array.dtype} elements on {array.device} without a copy")
        array, copy = (array.astype("float32") if widens else array), None
    return np.array(np.from_dlpack(array, device="cpu", copy=array.device != "cpu"), dtype, copy=copy)


def apply_ufunc(array: Any, ufunc: Any, method: str, /, *inputs: Any, **keywords: Any) -> Any:
    """NDArray's `__array_ufunc__`. `a + x` is ndops's. The rest is NumPy's, so that `a += x` writes into `a`."""
    if ufunc in REFLECTED_METHODS and method == "__call__" and not keywords and inputs[0] is not array:
        result = getattr(array, REFLECTED_METHODS[ufunc])(inputs[0])
        if result is not NotImplemented:
            return result

    def shared(value: Any, copy: bool | None = None) -> Any:
        return to_numpy(value, None, copy) if isinstance(value, type(array)) else value

    # What NumPy writes must not be a copy.
    keywords = {name: shared(value) for name, value in keywords.items()}
    if "out" in keywords:
        keywords["out"] = tuple(shared(value, False) for value in keywords["out"])
    first = shared(inputs[0], False if method == "at" else None)
    return getattr(ufunc, method)(first, *map(shared, inputs[1:]), **keywords)


def apply_torch_function(
    array_type: type, function: Any, _types: Any, arguments: Any = (), keywords: Any = None
) -> Any:
    """NDArray's `__torch_function__`. `t += x` writes into `t`. Refusing the rest leaves `t + x` to ndops."""
    if not re.fullmatch(r"[a-z].*_|__i(pow|floordiv|mod|and|or|xor|lshift|rshift)__|__setitem__", function.__name__):
        return NotImplemented
    share = sys.modules["torch"].from_dlpack
    return function(
        *(share(value) if isinstance(value, array_type) else value for value in arguments), **keywords or {}
    )


def to_list(array: Any) -> Any:
    """NDArray's `tolist`."""
    return to_numpy(array, np.float32 if array.dtype in NOT_IN_NUMPY else None, None).tolist()


def current_stream(source: Any, device: int) -> tuple[int, Any]:
    """The stream on which an array's library now queues its work, and its owner. 0 for a library that has none."""
    if (torch := sys.modules.get("torch")) and isinstance(source, torch.Tensor):
        return torch.cuda.current_stream(device).cuda_stream, None
    if (cupy := sys.modules.get("cupy")) and isinstance(source, cupy.ndarray):
        stream = cupy.cuda.get_current_stream(device)
        return stream.ptr, stream
    return 0, None


def stream_owner(handle: int, device: int) -> Any:
    """CuPy destroys a stream with its object, so that must be kept. PyTorch's and JAX's streams last."""
    if (cupy := sys.modules.get("cupy")) and (stream := cupy.cuda.get_current_stream(device)).ptr == handle:
        return stream
    return None


def stream_handle(stream: Any) -> int:
    """The handle of a stream of PyTorch's or CuPy's, or the handle itself."""
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(handle, int) or handle < 0:
        raise ArgumentError(f"ndops: expected a CUDA stream or its handle, got {stream!r}")
    return handle
