"""A softmax over the beam (Andor and others, 2016), at the step of the worst violation."""

from dataclasses import dataclass

from l2s.algorithms.families.beams import BeamTraining
from l2s.decoding.training_beam import TrainingBeam


@dataclass(frozen=True)
class BeamSoftmax(BeamTraining):
    """Where a bad hypothesis does best against the good one, make the good one the most probable of the beam."""

    def correct(self, beam: TrainingBeam) -> None:
        contests = []
        while beam.advance():
            contests.append(beam.contest())
        beam.learn(max(filter(None, contests), default=None), soft=True)
