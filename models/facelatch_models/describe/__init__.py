"""Stages that turn aligned crops into features."""
