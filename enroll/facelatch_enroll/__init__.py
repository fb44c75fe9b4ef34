"""Turning photos and camera frames into a checked enrolment."""
