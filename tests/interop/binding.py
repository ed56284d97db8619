"""Just enough of a Python binding, over the C API, to exchange arrays through DLPack."""

import ctypes
import os
from ctypes import byref, c_char_p, c_size_t, c_void_p, py_object
from pathlib import Path

ABOVE = Path(__file__).resolve().parents[1]
# The library is in the bundle, or in the checkout.
BUILD = ABOVE if (ABOVE / "lib").exists() else ABOVE.parent / os.environ.get("NDOPS_BUILD_FOLDER", "build")
CAPSULE, USED_CAPSULE = b"dltensor_versioned", b"used_dltensor_versioned"

library = ctypes.CDLL(BUILD / "lib/libndops.so")
library.ndops_last_error.restype = c_char_p
python = ctypes.pythonapi
python.PyCapsule_GetPointer.restype, python.PyCapsule_New.restype = c_void_p, py_object


def call(function, *arguments):
    if getattr(library, f"ndops_{function}")(*arguments) != 0:
        raise RuntimeError(library.ndops_last_error().decode())


def made_by(function, *arguments):
    result = c_void_p()
    call(function, *arguments, byref(result))
    return result


class Array:
    def __init__(self, handle, context):
        self.handle, self.context = handle, context

    def __del__(self):
        library.ndops_array_free(self.handle)

    def __dlpack__(self, *, stream=None, **_):
        """On the receiver's stream, which for a GPU it names."""
        context = self.context if stream is None else made_by("context_with_stream", self.context, c_void_p(stream))
        tensor = made_by("array_to_dlpack", self.handle, context, 0)
        if stream is not None:
            library.ndops_context_free(context)
        return python.PyCapsule_New(tensor, CAPSULE, None)

    def __dlpack_device__(self):
        return (2 if made_by("context_stream", self.context).value else 1, 0)


def from_dlpack(source, context):
    capsule = py_object(source.__dlpack__(stream=made_by("context_stream", context).value, max_version=(1, 0)))
    tensor = c_void_p(python.PyCapsule_GetPointer(capsule, CAPSULE))
    python.PyCapsule_SetName(capsule, USED_CAPSULE)
    return Array(made_by("array_from_dlpack", tensor, context), context)


def execute(op, x, *attributes, out=None):
    result = c_void_p(out.handle.value if out else None)
    texts, one = (c_char_p * len(attributes))(*map(str.encode, attributes)), c_size_t(1)
    call("execute", op.encode(), byref(x.handle), one, texts, c_size_t(len(texts)), byref(result), one, x.context)
    return out or Array(result, x.context)
