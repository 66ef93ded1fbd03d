"""The max-violation perceptron (Huang, Fayong and Guo, 2012)."""

from dataclasses import dataclass

from l2s.algorithms.families.beams import BeamTraining
from l2s.decoding.training_beam import TrainingBeam


@dataclass(frozen=True)
class MaxViolation(BeamTraining):
    """If the search ends in a mistake, update at the step where a bad hypothesis led by the most."""

    def correct(self, beam: TrainingBeam) -> None:
        violations = []
        while beam.advance():
            violations.append(beam.violation())
        beam.learn(violations[-1] and max(filter(None, violations)))
