"""Whole programs: how they exit, the manual's, and their types."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ENDINGS = {
    "numpy": "x = numpy.asarray(ndops.asarray(numpy.ones(9))); y = ndops.sort(x, device=DEVICE); z = y.__dlpack__()",
    "graph": "x = ndops.ones(9, device=DEVICE); graph = ndops.Graph(lambda: x + 1, DEVICE); graph.replay()",
    "scope": "ndops.Context(DEVICE).with_new_stream().__enter__(); x = ndops.ones(9)",
    "daemons": """
def work(x):
    while True:
        ndops.argsort(x, device=DEVICE)[0].item()
ndops.argsort([1], device=DEVICE).item()
for size in 10, 10_000, 4_000_000:
    threading.Thread(target=work, args=[numpy.random.rand(size)], daemon=True).start()
time.sleep(0.1)""",
    "daemons-in-python": """
class Slow:
    def __array__(self, dtype=None, copy=None):
        while True:
            time.sleep(0)
for work in ndops.sort, ndops.fuse(Slow.__array__):
    threading.Thread(target=work, args=[Slow()], daemon=True).start()
time.sleep(0.1)""",
    "torch": """
x = torch.randn(1 << 22, device=DEVICE)
with torch.cuda.stream(torch.cuda.Stream() if x.is_cuda else None):
    kept = [torch.from_dlpack(ndops.sort(x + i)) for i in range(20)]""",
    "cupy": "with cupy.cuda.Stream(): x = cupy.from_dlpack(ndops.sort(cupy.zeros(1 << 22))); y = ndops.sort(x)",
    "jax": "x = jax.numpy.from_dlpack(ndops.sort(jax.numpy.zeros(1 << 22))); y = ndops.sort(x)",
}


def run(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, timeout=200)


def snippets(page):
    if not (ROOT / page).exists():
        pytest.skip("the sources are not here")
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_interpreter_exits_cleanly_with_arrays_in_use(ending, device):
    if (ending, device) == ("cupy", "cpu"):
        pytest.skip("CuPy has no CPU")
    imports = "ndops, numpy, threading, time"
    if ending in ("torch", "cupy", "jax"):
        imports += f", {pytest.importorskip(ending).__name__}"
    finished = run("-c", f"import {imports}\nDEVICE = {device!r}\n{ENDINGS[ending]}")
    assert finished.returncode == 0, finished.stderr
    assert "Exception" not in finished.stderr


def test_threads_may_make_the_first_call_at_once():
    """The hook makes any import give up the GIL for long enough that the threads meet in it."""
    program = """
import ndops, sys, threading, time
sys.addaudithook(lambda event, _: event == "open" and time.sleep(0.1))
for _ in range(4):
    threading.Thread(target=ndops.sort, args=[[2, 1]]).start()"""
    assert run("-c", program).returncode == 0


@pytest.mark.parametrize("page", ["README.md", "docs/fusion.md", "docs/python.md"])
def test_the_manual_prints_what_it_says(page):
    program = snippets(page)[0]
    finished = run("-c", program)
    assert finished.stdout.splitlines() == re.findall(r"print\(.*  # (.*)", program) != [], finished.stderr


def test_the_stubs_pass_the_manuals_program_and_catch_mistakes(tmp_path):
    pytest.importorskip("mypy")
    program = snippets("docs/python.md")[0]
    mistakes = ["ndops.sort(scores, axes=0)", "ndops.top_k(scores)", "ndops.top_k(scores, 1).value"]
    (tmp_path / "program.py").write_text(program + "\n".join(mistakes))
    report = run("-m", "mypy", "--strict", "--cache-dir", tmp_path, tmp_path / "program.py").stdout
    lines = [int(line) - program.count("\n") for line in re.findall(r":(\d+): error", report)]
    assert lines == [1, 2, 3], report
