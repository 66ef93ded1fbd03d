"""Both command lines on the same .vw files. Times are whole processes, start-up included."""

import tempfile
from functools import partial
from pathlib import Path

import vw
from common import command, describe_machine, race, table, tagged, tokens

from l2s.formats.vw import read

EPOCHS = 5


def accuracy(found, y):
    gold = [tag for tags in y for tag in tags]
    return f"{100 * sum(a == b for a, b in zip(found, gold, strict=True)) / len(gold):.2f}"


def main(folder):
    splits = {split: tagged("ud-ewt", split) for split in ("train", "test")}
    labels = sorted({tag for tags in splits["train"][1] for tag in tags})
    for split, (X, y) in splits.items():
        vw.write(folder / f"{split}.vw", X, y, labels)
    train, test, big, out, ours, theirs = (
        str(folder / name) for name in ("train.vw", "test.vw", "big.vw", "out", "model.l2s", "model")
    )
    Path(big).write_text(Path(train).read_text() * 5)
    rows, gold = [], splits["test"][1]
    for task, options in (
        ("sequence", vw.sequence_task(labels) + " --search_rollout none"),
        ("classify", f"--oaa {len(labels)} -b 24"),
    ):
        if task == "classify":  # --oaa would predict for the empty lines too
            for path in map(Path, (train, test, big)):
                path.write_text(path.read_text().replace("\n\n", "\n"))
        training = command("train", task, train, "-o", ours)[0]
        options = options.replace("--holdout_off", "")
        their_training = vw.run(f"{options} --holdout_off -d {train} -c -k --passes {EPOCHS} -f {theirs}")
        (seconds, megabytes), (their_seconds, _) = race(
            partial(command, "predict", ours, big, "-o", out),
            lambda: (vw.run(f"-t -i {theirs} -d {big} -p {out}"), None),
        )
        command("predict", ours, test, "-o", out)
        found = [labels[int(label.best) - 1] for each in read(out) for label in each.labels()]
        rows.append((f"l2s {task}", accuracy(found, gold), f"{training:.1f} s", f"{seconds:.2f} s, {megabytes:.0f} MB"))
        vw.run(f"-t -i {theirs} -d {test} -p {out}")
        found = [tag for tags in vw.read_predictions(out, labels) for tag in tags]
        rows.append(("Vowpal Wabbit", accuracy(found, gold), f"{their_training:.1f} s", f"{their_seconds:.2f} s"))
    table("Files of Vowpal Wabbit", ("", "UPOS", "Train", f"Predict {5 * tokens(splits['train'][0]):,} lines"), rows)


if __name__ == "__main__":
    describe_machine()
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
