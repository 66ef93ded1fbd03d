"""An arc-hybrid dependency parser."""
