"""Forked computations, each in a new interpreter, since forking is enabled for a whole process."""

import os
import subprocess
import sys
import textwrap

import pytest

from forecast.background import start_in_background
from tests.support.nightly import read_files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Commands fork only on Linux.")
PREAMBLE = (
    "import os, signal, time\nfrom forecast.background import *\nenable_forking()\nparent = os.getpid()\n"
)


def run_script(script):
    """Return the finished process. It times out if any child keeps the output open."""
    command = [sys.executable, "-X", "cpu_count=2", "-c", PREAMBLE + textwrap.dedent(script)]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def test_a_library_call_never_forks():
    assert start_in_background(os.getpid)() == os.getpid()


def test_results_come_from_other_processes_in_the_order_of_the_items():
    process = run_script("""
        results = map_in_background(lambda number: (number**2, os.getpid()), range(7))
        print([square for square, _ in results], parent in {pid for _, pid in results})
    """)
    assert process.stdout == "[0, 1, 4, 9, 16, 25, 36] False\n"


def test_an_error_is_raised_once_in_the_parent():
    process = run_script("map_in_background(int, ['1', 'two', '3'])")
    assert process.returncode == 1
    assert process.stderr.count("Traceback") == 1 and process.stderr.endswith("'two'\n")


def test_the_parent_takes_over_from_a_killed_child():
    process = run_script("""
        wait = start_in_background(lambda: os.getpid() == parent or os.kill(os.getpid(), signal.SIGKILL))
        print(wait(), wait())
    """)
    assert (process.stdout, process.stderr) == ("True True\n", "")


@pytest.mark.parametrize(
    ("compute", "ending", "status"),
    [("time.sleep(600)", "raise SystemExit(3)", 3), ("bytes(10**7)", "os.kill(parent, signal.SIGKILL)", -9)],
)
def test_a_child_ends_with_its_parent(compute, ending, status):
    process = run_script(f"wait = start_in_background(lambda: {compute})\n{ending}")
    assert (process.returncode, process.stderr) == (status, "")


def test_the_site_is_the_same_on_one_core(tmp_path):
    for count in ("1", "2"):
        arguments = f"-X cpu_count={count} -W error -m forecast run --as-of 2016-08-01 --out {count}".split()
        subprocess.run([sys.executable, *arguments], cwd=tmp_path, check=True)
    assert read_files(tmp_path / "1") == read_files(tmp_path / "2") != {}
