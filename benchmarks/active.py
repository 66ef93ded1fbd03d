"""Active against full roll-outs, on the plain Python parser, which promises nothing."""

from common import corpus, describe_machine, example, table, timed

import l2s

own_parser = example("own_parser")

LONGEST, EPOCHS = 40, 3

if __name__ == "__main__":
    describe_machine()
    train, test = (own_parser.read(corpus("ud-ewt", split)) for split in ("train", "test"))
    train = list(zip(*[(x, y) for x, y in zip(*train, strict=True) if len(x) <= LONGEST], strict=True))
    rows = []
    for active in (None, 1):
        model = l2s.Model(own_parser.parse, l2s.LOLS(active=active), EPOCHS, progress=False)
        seconds, _ = timed(lambda model=model: model.fit(*train))
        rows.append([f"`LOLS(active={active})`", f"{100 * model.evaluate(*test)['accuracy']:.2f}", f"{seconds:.1f} s"])
    table("Active roll-outs", ["Algorithm", "UAS", "Training"], rows)
