"""Error rates by simulation. `python -m calibration --help` says how to measure them."""
