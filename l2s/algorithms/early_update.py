"""Early update (Collins and Roark, 2004)."""

from dataclasses import dataclass

from l2s.algorithms.families.beams import BeamTraining
from l2s.decoding.training_beam import TrainingBeam


@dataclass(frozen=True)
class EarlyUpdate(BeamTraining):
    """Update as soon as the last good hypothesis falls out of the beam, and leave the rest of the item."""

    def correct(self, beam: TrainingBeam) -> None:
        while not beam.lost and beam.advance():
            pass
        beam.learn(beam.violation())
