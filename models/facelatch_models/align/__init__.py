"""Stages that cut a face out in a standard pose."""
