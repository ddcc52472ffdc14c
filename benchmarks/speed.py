"""Prints the figures of docs/performance.md: python benchmarks/speed.py [SECTION ...]. It needs a quiet machine."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import xml.etree.ElementTree as ElementTree
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parent
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
BASELINE = {"PYTHONPATH": str(HERE / "baseline"), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
NIGHTLY = [*PYTEST, "-m", "nightly", "--layer-backend=openvino", "-n", "2"]
CLASSIC_CASES = 480


class Timing(NamedTuple):
    seconds: float
    megabytes: list[float]
    """The whole process tree's proportional set size, sampled every `watch` seconds."""


def timed(command, folder=CHECKOUT, env=(), *, watch=0):
    environment = {**os.environ, "TF_CPP_MIN_LOG_LEVEL": "3", **dict(env)}
    with tempfile.TemporaryFile("w+") as output:
        start, samples = time.perf_counter(), []
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output)
        while watch and process.poll() is None:
            with suppress(psutil.Error):
                tree = [root := psutil.Process(process.pid), *root.children(recursive=True)]
                samples.append(sum(each.memory_full_info().pss for each in tree) / 2**20)
            time.sleep(watch)
        if process.wait():
            output.seek(0)
            print(f"{output.read()[-3000:]}\nThe next figure is of a run that failed: {' '.join(map(str, command))}")
        return Timing(time.perf_counter() - start, samples)


def workload(name, scratch):
    return shutil.copy(HERE / "workloads" / f"{name}.py", scratch / f"test_{name}.py")


def baseline_seconds(scratch, *arguments):
    command = [*PYTEST, "-p", "yardstick", "-p", "xdist.plugin", workload("classic", scratch), *arguments]
    return timed(command, scratch, BASELINE).seconds


def cases_in(path):
    lines = map(json.loads, path.read_text().splitlines())
    return {line["id"]: line for line in lines if line["type"] == "case"}


def files(scratch, rounds):
    for arguments in ([], ["-n", "2"]):
        command = [*PYTEST, workload("classic", scratch), *arguments]
        pairs = [(baseline_seconds(scratch, *arguments), timed(command, scratch).seconds) for _ in range(rounds)]
        theirs, ours = map(statistics.median, zip(*pairs, strict=True))
        print(f"class-style file {arguments}: baseline {theirs:.1f} s, layercheck {ours:.1f} s, {theirs / ours:.2f}x")
    bare = timed([sys.executable, HERE / "workloads/bare_loop.py"], env=BASELINE).seconds
    print(f"bare loop over the same graphs: {bare:.1f} s")


def catalogue(scratch, rounds):
    baseline = CLASSIC_CASES / baseline_seconds(scratch, "-n", "2")
    print(f"baseline, -n 2: {baseline:.0f} cases/s")
    verdicts = []
    for arguments in ([], ["--layer-fuse"]):
        seconds = timed([*NIGHTLY, f"--layer-results={scratch}/results.jsonl", *arguments]).seconds
        cases = cases_in(scratch / "results.jsonl")
        verdicts.append({name: case["outcome"] for name, case in cases.items()})
        rate = len(cases) / seconds
        print(f"catalogue {arguments}: {len(cases)} cases in {seconds:.1f} s, {rate:.0f}/s, {rate / baseline:.1f}x")
    print("verdicts that fusing changed:", [name for name, each in verdicts[0].items() if verdicts[1][name] != each])


def seconds_by_test(report):
    seconds = defaultdict(list)
    for case in ElementTree.parse(report).iter("testcase"):
        seconds[case.get("name").partition("[")[0]].append(float(case.get("time")))
    return seconds


def edit_loop(scratch, rounds):
    def median(command):
        return statistics.median(timed(command).seconds for _ in range(rounds))

    bare = median([sys.executable, "-c", "import tensorflow"])
    one_op = median([*PYTEST, "--layer-op=Relu", "--layer-backend=openvino", f"--junitxml={scratch}/junit.xml"])
    cases = sum(seconds_by_test(scratch / "junit.xml")["test_op"])
    print(f"one op: {one_op:.1f} s; import {bare:.1f} s + cases {cases:.1f} s; {one_op / (bare + cases):.2f}x")
    print(f"collecting everything: {median([*PYTEST, '--collect-only']):.1f} s")
    print(f"layercheck --help: {median([sys.executable, '-m', 'layercheck', '--help']):.2f} s")


def features(scratch, rounds):
    for backend in ("openvino", "onnxruntime", "litert"):
        command = [*PYTEST, workload("features", scratch), f"--layer-backend={backend}", "--junitxml=junit.xml"]
        megabytes = timed(command, scratch, watch=0.1).megabytes
        times = {name: statistics.median(each) for name, each in seconds_by_test(scratch / "junit.xml").items()}
        listed = ", ".join(f"{name} {seconds * 1000:.0f} ms" for name, seconds in times.items())
        print(f"{backend}: {listed}; memory {statistics.median(megabytes):.0f} MB, at most {max(megabytes):.0f} MB")


def memory(scratch, rounds):
    everything = ["--layer-backend=openvino,onnxruntime,litert", "--layer-precision=FP32,FP16"]
    seconds, megabytes = timed([*NIGHTLY, *everything], watch=3)
    fifths = [megabytes[len(megabytes) * part // 5 : len(megabytes) * (part + 1) // 5] for part in range(5)]
    print(f"whole nightly: {seconds:.0f} s; MB in each fifth:", [round(statistics.median(each)) for each in fifths])


SECTIONS = {section.__name__: section for section in (files, catalogue, edit_loop, features, memory)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)}")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    for name in args.sections or SECTIONS:
        with tempfile.TemporaryDirectory() as folder:
            SECTIONS[name](Path(folder), args.rounds)
