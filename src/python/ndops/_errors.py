"""What ndops raises. Each class also derives from the built-in error that Python code would expect."""

import builtins

__all__ = [
    "AccessError",
    "ArgumentError",
    "AxisError",
    "CaptureError",
    "DTypeError",
    "DeviceError",
    "Error",
    "FileError",
    "IndexError",
    "OutOfMemoryError",
    "ShapeError",
]


class Error(Exception):
    """The base of ndops's errors."""


class ArgumentError(Error, ValueError, TypeError):
    """A missing or unknown argument, a bad option, or an output that cannot be written."""


class DTypeError(Error, TypeError):
    """A dtype that the op does not take, or that ndops lacks."""


class ShapeError(Error, ValueError):
    """Shapes that do not fit together, or a size that overflows."""


class AxisError(Error, ValueError, builtins.IndexError):
    """An axis that is out of range, or repeated."""


class IndexError(Error, builtins.IndexError):
    """An index that is out of range, or other bad data. From a GPU, it arrives when the result is read or exported."""


class AccessError(Error, ValueError):
    """A write to a read-only array."""


class DeviceError(Error, OSError):
    """A missing GPU, or a failed CUDA call."""


class CaptureError(DeviceError):
    """Something that a Graph cannot record."""


class FileError(Error, OSError):
    """A file that is damaged, or that cannot be read or written."""


class OutOfMemoryError(Error, MemoryError):
    """An allocation that failed."""
