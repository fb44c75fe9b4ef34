"""Stages that turn features into short templates."""
