"""Writes the extension module's type stubs to the file that is named, from the signatures that it holds."""

import importlib
import sys
from pathlib import Path
from typing import Any

from nanobind.stubgen import StubGen

# As in NumPy, `==` gives an array, which cannot be hashed. nanobind gives PathLike no parameter.
HEADER = '# mypy: disable-error-code="assignment, override, type-arg"\n'


class Stubs(StubGen):  # type: ignore[misc]
    def put_type(self, tp: Any, name: str | None) -> None:
        """nanobind does not know named tuples."""
        if not issubclass(tp, tuple):
            super().put_type(tp, name)
            return
        self.write_ln(f"class {name}({self.import_object('typing', 'NamedTuple')}):")
        for field in vars(tp)["_fields"]:
            self.write_ln(f"    {field}: NDArray")
        self.write_ln("")


module = importlib.import_module("ndops._core")
stubs = Stubs(module, include_private=True)
stubs.put(module)
Path(sys.argv[1]).write_text(f"{HEADER}{stubs.get()}\n__version__: str\n")
