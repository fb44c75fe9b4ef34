"""Measurements: the papers' experiments, open-set evaluation and calibration."""
