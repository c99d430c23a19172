"""Times each row's processes in turn, checks every verdict, and prints medians and ratios.

Start it with ./run.
"""

import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time

import features
import goals
import sizes
import suites
import tables

# A child's peak memory starts from its parent's, so a small process has to be that parent.
PEAK = """
import os, sys
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ)
_, _, usage = os.wait4(child, 0)
print("\\n", usage.ru_maxrss)
"""


def once(job, wrapper=()):
    job.before()
    with tempfile.TemporaryFile() as stdin:
        stdin.write(job.stdin().encode())
        stdin.seek(0)
        began = time.perf_counter()
        done = subprocess.run(
            [*wrapper, *job.argv],
            cwd=job.stage.root,
            env=job.stage.env,
            stdin=stdin,
            capture_output=True,
        )
        return time.perf_counter() - began, done


def timed(job):
    if job.play:
        return job.play()
    seconds, done = once(job)
    if not job.right(done):
        sys.exit(
            f"wrong verdict, with status {done.returncode}: "
            f"{done.stdout[-2000:]} {done.stderr[-2000:]}"
        )
    return seconds


def megabytes(job):
    if job.play:
        return ""
    _, done = once(job, [sys.executable, "-IS", "-c", PEAK])
    return round(int(done.stdout.split()[-1]) / 1024)


def report(name, ours, peers, refusals=()):
    """`refusals` are the same programs on a bad input, which each must turn down."""
    os.sync()
    warm_up = sum(timed(job) for job in (*refusals, ours, *peers.values()))
    rounds = [
        [timed(job) for job in (ours, *peers.values())]
        for _ in range(max(3 if warm_up > 8 else 5, min(31, int(8 / warm_up))))
    ]
    own, *others = (1000 * statistics.median(column) for column in zip(*rounds, strict=True))
    start = f"| {name} | {own:,.1f} | {megabytes(ours)} "
    for peer, other in zip(peers, others, strict=True):
        ratio = f"{other / own:.2f}x faster" if other > own else f"{own / other:.2f}x its time"
        print(f"{start}| {peer} | {other:,.1f} | {ratio} |", flush=True)
        start = "| | | "


print(
    f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
    f"Python {platform.python_version()}"
)
for module in (goals, suites, tables, features, sizes):
    print(
        f"\n{module.__doc__}\n\n| Work | ms | MB | Beside | ms | Ratio |\n|---|--:|--:|---|--:|---|"
    )
    for rows in module.ROWS:
        if not sys.argv[2:] or any(
            word in (rows.__name__, module.__name__) for word in sys.argv[2:]
        ):
            for row in rows():
                report(*row)
