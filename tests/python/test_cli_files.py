"""Files that NumPy and the safetensors package write go through the CLI, and back to them."""

import json
import os
import pty
import struct
import subprocess
import zipfile

import numpy as np
import pytest
from conftest import BUILD
from numpy.testing import assert_array_equal

NDOPS = BUILD / "bin/ndops"
GRID = np.arange(24).reshape(2, 3, 4) * 7 % 11
ARRAYS = {np.dtype(code).name: GRID.astype(code) for code in "?bhiqBHIQefd"}
ARRAYS |= {"scalar": np.array(2.5), "empty": np.zeros((0, 3), "i2")}
LAYOUTS = {"fortran": np.asfortranarray(GRID), "big-endian": GRID.astype(">f4"), "big-half": GRID.astype(">f2")}


@pytest.fixture(autouse=True)
def in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def safetensors():
    pytest.importorskip("safetensors.numpy")
    return pytest.importorskip("safetensors")


def ndops(*arguments):
    subprocess.run([NDOPS, "run", "--device=cpu", *arguments], check=True)


def refusal(file):
    finished = subprocess.run([NDOPS, "show", file], capture_output=True, text=True)
    assert finished.returncode == 1
    return finished.stderr


def assert_loads_as(source, wanted):
    ndops("copy", source, "-o", "out.npy")
    assert_array_equal(np.load("out.npy"), wanted.astype(wanted.dtype.newbyteorder("=")), strict=True)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_npy_versions(version):
    for array in (ARRAYS | LAYOUTS).values():
        with open("x.npy", "wb") as file:
            np.lib.format.write_array(file, array, (version, 0))
        assert_loads_as("x.npy", array)


def test_a_long_npy_header():
    header = b"{'descr': '<i8', 'fortran_order': False, 'shape': (2, 3, 4)}".ljust(70003) + b"\n"
    with open("x.npy", "wb") as file:
        file.write(b"\x93NUMPY\2\0" + struct.pack("<I", len(header)) + header + GRID.tobytes())
    assert_loads_as("x.npy", np.load("x.npy", max_header_size=80000))


def test_numpy_reads_fortran_order():
    np.save("x.npy", GRID)
    ndops("copy", "x.npy", "order=F", "-o", "out.npy")
    assert np.load("out.npy").flags.f_contiguous
    assert_array_equal(np.load("out.npy"), GRID)


@pytest.mark.parametrize("zip64", [False, True])
@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz_from_numpy(save, zip64, monkeypatch):
    if zip64:
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100)
    save("x.npz", **ARRAYS, **LAYOUTS)
    with open("x.npz", "rb") as file:
        assert (b"PK\6\6" in file.read()) == zip64
    for name, array in (ARRAYS | LAYOUTS).items():
        assert_loads_as(f"x.npz:{name}", array)


def test_npz_with_an_archivers_extras():
    np.savez("x.npz", GRID)
    with zipfile.ZipFile("x.npz", "a") as archive:
        archive.writestr("__MACOSX/._arr_0.npy", "notes")
        archive.writestr("folder/", "")
    assert_loads_as("x.npz", GRID)


@pytest.mark.parametrize("options", [[], ["--compress"]])
def test_numpy_reads_npz(options):
    np.save("x.npy", GRID)
    ndops("top_k", "x.npy", "k=4", "largest=false", "-o", "out.npz", *options)
    with np.load("out.npz") as arrays:
        assert_array_equal(arrays["values"], np.sort(GRID), strict=True)
        assert_array_equal(arrays["indices"], np.argsort(GRID, kind="stable"), strict=True)
        assert {member.compress_type for member in arrays.zip.infolist()} == {8 if options else 0}


@pytest.mark.parametrize("options", [[], ["--compress"]])
def test_npz_local_headers_hold_the_sizes(options):
    """Readers such as cnpy and Java's go from one local header to the next, and never see the directory."""
    np.save("x.npy", GRID)
    ndops("top_k", "x.npy", "k=2", "-o", "out.npz", *options)
    with open("out.npz", "rb") as file, zipfile.ZipFile("out.npz") as archive:
        for member in archive.infolist():
            magic, flags, *sizes, name_length, extra_length = struct.unpack("<4s2xH6xIIIHH", file.read(30))
            assert (magic, flags & 8, sizes) == (b"PK\3\4", 0, [member.CRC, member.compress_size, member.file_size])
            file.seek(name_length + extra_length + member.compress_size, os.SEEK_CUR)


def test_npz_members_without_a_suffix():
    np.save("x.npy", GRID)
    with zipfile.ZipFile("x.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write("x.npy", "bare")
        archive.writestr("README", "not an array")
    assert_loads_as("x.npz", np.load("x.npz")["bare"])
    ndops("negative", "x.npz", "-o", "x.npz:bare")
    with np.load("x.npz") as arrays:
        assert sorted(arrays) == ["README", "bare"]
        assert arrays["README"] == b"not an array"
        assert_array_equal(arrays["bare"], -GRID)


@pytest.mark.parametrize("descr", [*"?bBhHiIlLqQefd", "<d", ">h", "=f", "|b1", "float32", "int", "double"])
def test_every_spelling_of_a_dtype(descr):
    header = f"{{'descr': '{descr}', 'fortran_order': False, 'shape': (2, 3, 4)}}\n".encode()
    with open("x.npy", "wb") as file:
        file.write(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + GRID.astype(descr).tobytes())
    assert_loads_as("x.npy", np.load("x.npy"))


def test_unsupported_dtypes_are_named():
    np.savez("x.npz", good=GRID, waves=np.ones(2, "c32"))
    assert all(word in refusal("x.npz") for word in ("'waves'", "<c32", "extended precision"))
    assert_loads_as("x.npz:good", GRID)


def test_safetensors_both_ways(safetensors):
    safetensors.numpy.save_file(ARRAYS, "x.safetensors", metadata={"format": "np"})
    for name, array in ARRAYS.items():
        ndops("copy", f"x.safetensors:{name}", "-o", "out.safetensors")
        assert_array_equal(safetensors.numpy.load_file("out.safetensors")["result"], array, strict=True)


def test_safetensors_bfloat16_at_an_odd_offset(safetensors):
    values = np.array([1.5, -2, 3e38], "f4")
    halves = (values.view("u4") >> 16).astype("u2")
    entries = {
        "pad": {"dtype": "U8", "shape": [1], "data_offsets": [0, 1]},
        "x": {"dtype": "BF16", "shape": [3], "data_offsets": [1, 7]},
    }
    header = json.dumps(entries).encode().ljust(160)
    contents = struct.pack("<Q", len(header)) + header + b"\0" + halves.tobytes()
    with open("x.safetensors", "wb") as file:
        file.write(contents)
    ndops("cast", "x.safetensors:x", "dtype=float32", "-o", "out.npy")
    assert_array_equal(np.load("out.npy").view("u4"), halves.astype("u4") << 16)
    ndops("copy", "x.safetensors:x", "-o", "out.safetensors")
    with open("out.safetensors", "rb") as file:
        assert dict(safetensors.deserialize(file.read()))["result"] == dict(safetensors.deserialize(contents))["x"]


def test_a_long_load_shows_progress_only_on_a_terminal():
    np.save("x.npy", np.zeros(70 << 20, "u1"))
    ours, theirs = pty.openpty()
    subprocess.run([NDOPS, "show", "x.npy"], stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    os.close(theirs)
    assert b"loading x.npy: 45%" in os.read(ours, 4096)
    os.close(ours)
    assert subprocess.run([NDOPS, "show", "x.npy"], capture_output=True).stderr == b""
