"""Stages that find faces and their five landmarks."""
