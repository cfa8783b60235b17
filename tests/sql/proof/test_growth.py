"""Deep and long input, each in a process of its own, so that a crash or a hang fails only its test."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.sql.proof.growth import DEEP, LONG

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="the probes are forked")


@pytest.fixture(scope="module")
def probe():
    with subprocess.Popen(
        [sys.executable, "-m", "tests.sql.proof.probe"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        cwd=Path(__file__).parents[3],
    ) as server:

        def run(function, name, sizes):
            print(json.dumps([function, name, sizes]), file=server.stdin, flush=True)
            results = []
            while not isinstance(reply := json.loads(server.stdout.readline()), int):
                results.append(reply)
            assert reply != -signal.SIGXCPU, f"size {sizes[len(results)]} does not end"
            assert reply == 0, f"size {sizes[len(results)]} ends the process with status {reply}"
            assert not [gap for result in results for gap in result["gaps"] if "engine failed" in gap]
            return results

        yield run


@pytest.mark.parametrize("name", DEEP)
def test_deep_input_is_answered_or_refused(probe, name):
    shallow, *deep = probe("measure", name, [5, 40, 30_000 if name == "array types" else 2_000])
    assert not shallow["gaps"]
    assert all(gap.startswith("limit") for result in deep for gap in result["gaps"])


@pytest.mark.parametrize("name", LONG)
def test_work_is_in_proportion_to_length(probe, name):
    _, short, long = probe("count_calls", name, [10, 40, 160])
    assert long["calls"] <= 5.5 * short["calls"] or any(gap.startswith("limit") for gap in long["gaps"])
