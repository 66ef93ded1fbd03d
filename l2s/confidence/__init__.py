"""How likely each part of a prediction is to be right."""

from l2s.confidence.calibration import Calibration
from l2s.confidence.entities import Entities
from l2s.confidence.reading import Reading
from l2s.confidence.units import Scored, Tags, Unit, Units, bounded, doubt

__all__ = ["Calibration", "Entities", "Reading", "Scored", "Tags", "Unit", "Units", "bounded", "doubt"]
