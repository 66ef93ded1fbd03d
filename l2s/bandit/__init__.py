"""Learning from one number per output, after the output has been used."""
