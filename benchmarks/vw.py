"""Vowpal Wabbit as a peer: its C++ sequence task, and its Python interface."""

import subprocess
import sys
import tempfile

import vowpalwabbit
from common import timed, window

ESCAPES = str.maketrans({":": "<colon>", "|": "<bar>", " ": "<space>"})


def strings(words):
    return [[f"{name}={value}".translate(ESCAPES) for name, value in row.items()] for row in window(words)]


def write(path, X, y, labels):
    """Ready-made features. Labels are numbered from 1."""
    with open(path, "w") as file:
        for words, tags in zip(X, y, strict=True):
            for features, tag in zip(strings(words), tags, strict=True):
                print(labels.index(tag) + 1, "|w", *features, file=file)
            print(file=file)


def run(arguments):
    command = [sys.executable, "-m", "vowpalwabbit", "--quiet", *arguments.split()]
    return timed(lambda: subprocess.run(command, check=True))[0]


def seconds(arguments, data):
    """The time that the data add to a run: start-up, and reading or writing the model, are taken off."""
    with tempfile.TemporaryDirectory() as folder:
        # Not the null device: Vowpal Wabbit renames its model over whatever `-f` names.
        without_data = f"{arguments} -d /dev/null".replace("-f ", f"-f {folder}/model --id ")
        idle = min(run(without_data) for _ in range(2))
    return run(f"{arguments} -d {data}") - idle


def sequence_task(labels):
    return (
        f"--search {len(labels)} --search_task sequence -b 24 --search_history_length 2 "
        "--search_max_bias_ngram_length 2 --holdout_off"
    )


def read_predictions(path, labels):
    with open(path) as file:
        return [[labels[int(number) - 1] for number in line.split()] for line in file if line.strip()]


class Tagger(vowpalwabbit.pyvw.SearchTask):
    """The README's tagger in Vowpal Wabbit's Python interface."""

    def __init__(self, workspace, search, actions):
        super().__init__(workspace, search, actions)
        search.set_options(search.AUTO_HAMMING_LOSS | search.AUTO_CONDITION_FEATURES)

    def _run(self, sentence):
        tags = []
        for i, (label, features) in enumerate(sentence):
            example = self.vw.example({"w": features}) if self.sch.predict_needs_example() else None
            condition = [(i, "p"), (i - 1, "q")]
            tags.append(self.sch.predict(examples=example, my_tag=i + 1, oracle=label, condition=condition))
        return tags


def python_seconds(X, y, labels):
    """One pass with reference roll-outs."""
    workspace = vowpalwabbit.Workspace(
        f"--search {len(labels)} --search_task hook --search_rollin learn --search_rollout ref -b 24 --quiet"
    )
    task = workspace.init_search_task(Tagger)
    data = [
        [(labels.index(tag) + 1, features) for tag, features in zip(tags, strings(words), strict=True)]
        for words, tags in zip(X, y, strict=True)
    ]
    return timed(lambda: task.learn(data))[0]
