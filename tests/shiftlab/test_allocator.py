"""The commands keep freed memory for reuse, and importing the library changes nothing."""

import os
import platform
import subprocess
import sys

import pytest

from tests.support import ROOT

# glibc counts the blocks that it has mapped on their own, and will hand back as soon as they are freed.
IS_MAPPED = """
import ctypes
from contextlib import nullcontext
import shiftlab.commands.main
from shiftlab.commands.messages import as_command, as_job

class Counts(ctypes.Structure):
    _fields_ = [(name, ctypes.c_int) for name in "a b c mapped e f g h i j".split()]

libc = ctypes.CDLL(None)
libc.mallinfo.restype = Counts
with {around}():
    before = libc.mallinfo().mapped
    libc.malloc(30_000_000)
    print(libc.mallinfo().mapped > before)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc has these settings")
@pytest.mark.parametrize(
    ("around", "variables", "is_mapped"),
    [
        ("nullcontext", {}, True),
        ("as_command", {}, False),
        ("as_job", {}, False),
        ("as_command", {"MALLOC_MMAP_THRESHOLD_": "200000"}, True),
    ],
)
def test_only_a_command_or_its_job_changes_the_allocator(around, variables, is_mapped):
    plain = {name: value for name, value in os.environ.items() if not name.startswith(("MALLOC_", "GLIBC_"))}
    command = [sys.executable, "-c", IS_MAPPED.format(around=around)]
    printed = subprocess.check_output(command, cwd=ROOT, env=plain | variables, text=True)
    assert printed.strip() == str(is_mapped)
