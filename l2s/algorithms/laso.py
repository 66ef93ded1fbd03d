"""Learning as search optimisation (Daumé III and Marcu, 2005)."""

from dataclasses import dataclass

from l2s.algorithms.families.beams import BeamTraining
from l2s.decoding.training_beam import TrainingBeam


@dataclass(frozen=True)
class LaSO(BeamTraining):
    """Update whenever the last good hypothesis falls out of the beam, and go on from the best good one."""

    def correct(self, beam: TrainingBeam) -> None:
        while beam.advance():
            if beam.lost:
                beam.learn(beam.violation())
                beam.restart()
        beam.learn(beam.violation())
