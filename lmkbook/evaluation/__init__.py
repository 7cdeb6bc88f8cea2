"""Measuring detectors, and the experiments of the two papers."""
