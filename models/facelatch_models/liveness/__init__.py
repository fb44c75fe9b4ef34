"""Tests that tell a person from a picture of one."""
