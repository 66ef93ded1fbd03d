"""What the benchmarks share: the corpora, the clock, the peers' features and the report."""

import gc
import importlib
import os
import platform
import re
import subprocess
import sys
import time
from functools import partial
from itertools import chain
from pathlib import Path

from l2s import datasets
from l2s.formats import columns, conllu

REPEATS = int(os.environ.get("L2S_REPEATS", 3))
ROOT = Path(__file__).parent.parent
sys.path.append(str(ROOT / "examples"))


def corpus(name, split, suffix="conllu"):
    """A corpus file from the folder that L2S_DATA names, or else downloaded."""
    folder = os.environ.get("L2S_DATA")
    return Path(folder, name, f"{split}.{suffix}.gz") if folder else datasets.fetch(name, split)


def treebank(name, split):
    return [sentence for sentence in conllu.read(corpus(name, split)) if sentence.words]


def tagged(name, split, column="upos"):
    sentences = treebank(name, split)
    return [each.words for each in sentences], [each.labels(column) for each in sentences]


def trees(name, split):
    sentences, y = treebank(name, split), []
    for each in sentences:
        y.append(list(zip(map(int, each.column("head")), *map(each.column, ("deprel", "upos", "xpos")), strict=True)))
    return [each.words for each in sentences], y


def entities(name, split):
    sentences = list(columns.read(corpus(name, split, "conll"), "latin-1" if name == "conll2002-es" else None))
    return [each.words for each in sentences], [each.labels() for each in sentences]


def example(name):
    """A module of examples/."""
    return importlib.import_module(name)


def tokens(sentences):
    return sum(map(len, sentences))


def timed(function):
    gc.collect()
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def race(*contestants, repeats=REPEATS):
    """Each contestant's best (seconds, result). They take turns, so that a slow minute hits all of them."""
    rounds = [[contestant() for contestant in contestants] for _ in range(repeats)]
    return [min(runs, key=lambda run: run[0]) for runs in zip(*rounds, strict=True)]


def command(*arguments):
    """The seconds and peak megabytes of one `l2s` process."""
    return process("from l2s.cli import run; run()", *arguments)


def process(script, *arguments):
    # getrusage would count the memory of this process too.
    script += "\nprint(open('/proc/self/status').read())"
    run = partial(subprocess.check_output, text=True, stderr=subprocess.DEVNULL)
    seconds, status = timed(lambda: run([sys.executable, "-c", script, *arguments]))
    return seconds, int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024


def shape(word):
    classes = "".join("X" if c.isupper() else "x" if c.islower() else "d" if c.isdigit() else c for c in word)
    return re.sub(r"(.)\1{2,}", r"\1\1", classes)


def window(words):
    """The 21 features that every peer gets, as one dict per word."""
    lower = ["<s>", "<s>", *(word.lower() for word in words), "</s>", "</s>"]
    shapes = ["<s>", *map(shape, words), "</s>"]
    rows = []
    for i, word in enumerate(words):
        far_left, left, this, right, far_right = lower[i : i + 5]
        row = {"w": word, "l": this, "sh": shapes[i + 1], "p1": this[:1], "p2": this[:2], "p3": this[:3]}
        row |= {"s1": this[-1:], "s2": this[-2:], "s3": this[-3:], "s4": this[-4:]}
        row |= {"l-1": left, "s3-1": left[-3:], "sh-1": shapes[i], "l-2": far_left, "l+2": far_right}
        row |= {"l+1": right, "s2+1": right[-2:], "s3+1": right[-3:], "sh+1": shapes[i + 2]}
        rows.append(row | {"b-": f"{left}/{this}", "b+": f"{this}/{right}"})
    return rows


def table(title, header, rows):
    """Print a Markdown table."""
    print(f"\n### {title}\n")
    for row in chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def rate(count, seconds):
    return f"{count / seconds / 1000:,.{0 if count / seconds > 2e4 else 1}f}k tokens/s"


def describe_machine():
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}; best of {REPEATS}")
