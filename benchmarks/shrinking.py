"""The tagger and the parser of ud-ewt, each with its segmenter, before and after `l2s shrink`."""

import tempfile

from common import command, corpus, describe_machine, table, tagged, trees

import l2s


def row(task, read, metric, megabytes, folder):
    command("train", task, corpus("ud-ewt", "train"), "-o", f"{folder}/whole")
    command("shrink", f"{folder}/whole", "--megabytes", str(megabytes), "-o", f"{folder}/sized")
    command("shrink", f"{folder}/whole", "--dev", corpus("ud-ewt", "dev"), "-o", f"{folder}/judged")
    models, test = [l2s.load(f"{folder}/{name}") for name in ("whole", "sized", "judged")], read("ud-ewt", "test")
    return task, *(f"{each.size() / 1e6:.2f} MB, {100 * each.evaluate(*test)[metric]:.2f}" for each in models)


if __name__ == "__main__":
    describe_machine()
    with tempfile.TemporaryDirectory() as folder:
        rows = [row("pos", tagged, "accuracy", 2.45, folder), row("parse", trees, "las", 14.9, folder)]
    table("Shrinking", ["Task", "As trained", "`--megabytes`", "`--dev`"], rows)
