"""`Model`, and what it predicts, saves and loads with."""

from l2s.model.model import Model

__all__ = ["Model"]
