"""Running a process for its time and peak memory, and writing a row of the table."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

HEADERS = ("work", "harness", "peer", "ratio", "peak memory", "share of matrix peak")


def process(*arguments, cache=None):
    """Run Python with these arguments, and with an empty cache unless one is given."""
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        environment = os.environ | {"HARNESS_CACHE": str(cache or empty)}
        child = subprocess.Popen(
            [sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, stderr=log, env=environment
        )
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            log.seek(0)
            sys.exit(f"{arguments} failed:\n{log.read()[-3000:]}")
    memory = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return SimpleNamespace(seconds=seconds, whole=seconds, memory=memory, lines=output.decode().splitlines())


def command(*arguments, cache=None):
    return process("-m", "harness", *arguments, cache=cache)


def workload(name, **arguments):
    """A function of `workloads.py`. What it returns, such as the seconds of its timed part, joins the result."""
    done = process(Path(__file__).with_name("workloads.py"), name, json.dumps(arguments, default=str))
    return SimpleNamespace(**vars(done) | json.loads(done.lines[-1]))


def duration(seconds):
    if seconds >= 120:
        return f"{seconds / 3600:.1f} h" if seconds >= 7200 else f"{seconds / 60:.1f} min"
    return f"{seconds:.2f} s" if seconds < 10 else f"{seconds:.0f} s"


def line(*cells):
    return f"| {' | '.join(cells)} |"


def row(work, ours, peer=None, peak=None):
    """The ratio is the peer's time over ours. Memory and share are ours, then the peer's in brackets."""

    def both(key, show):
        figures = [show(side) for side in (ours, peer) if hasattr(side, key)]
        return " ".join(figures[:1] + [f"({figure})" for figure in figures[1:]])

    ratio = peer and peer.seconds / ours.seconds
    return line(
        work,
        duration(ours.seconds),
        duration(peer.seconds) if peer else "",
        f"{ratio:,.{2 if ratio < 10 else 0}f}x" if peer else "",
        both("memory", lambda side: f"{side.memory / 1e9:.2f} GB"),
        both("flops", lambda side: f"{side.flops / side.seconds / peak.flops:.0%}") if peak else "",
    )
