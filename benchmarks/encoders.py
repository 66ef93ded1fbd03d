"""The bundled tasks on a frozen roberta-base: python benchmarks/encoders.py"""

from typing import ClassVar

from common import describe_machine, entities, rate, table, tagged, timed, tokens, trees

import l2s
from l2s.encoders.transformers import Transformer

NAME = "FacebookAI/roberta-base"


class Clocked(Transformer):
    """It counts its own time. Tasks that train on one corpus share its vectors, to keep this benchmark short."""

    seconds = 0.0
    known: ClassVar[dict] = {}

    def vectors(self, sentences):
        key = tuple(map(tuple, sentences))
        if key not in self.known:
            seconds, self.known[key] = timed(lambda: Transformer.vectors(self, sentences))
            Clocked.seconds += seconds
        return self.known[key]


class Encoder(l2s.Encoder):
    def load(self):
        return Clocked(self.name, self.revision, self.layers, self.device)


def measure(task, load, name, score):
    (X, y), (X_test, y_test), start = load(name, "train"), load(name, "test"), Clocked.seconds
    training, model = timed(lambda: l2s.Model(task, encoder=Encoder(NAME), progress=False).fit(X, y))
    training -= Clocked.seconds - start
    shared, Clocked.known, start = Clocked.known, {}, Clocked.seconds
    predicting, outputs = timed(lambda: model.predict(X_test))
    share, Clocked.known = (Clocked.seconds - start) / predicting, shared
    found = f"{100 * task.scores(y_test, outputs)[score]:.2f} {score}"
    return [f"`{task.name}`, {name}", found, f"{training:.0f} s", rate(tokens(X_test), predicting), f"{share:.0%}"]


if __name__ == "__main__":
    describe_machine()
    runs = [(l2s.tasks.ner, entities, "wnut17", "f1"), (l2s.tasks.pos, tagged, "ud-ewt", "accuracy")]
    rows = (measure(*run) for run in [*runs, (l2s.tasks.parse, trees, "ud-ewt", "las")])
    table(NAME, ["Task", "Score", "Training, without encoding", "Prediction", "Encoder's share"], rows)
