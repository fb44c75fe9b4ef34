"""Measurements: open-set evaluation, calibration and benchmarks."""
