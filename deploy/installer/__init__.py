"""Installs, upgrades and removes facelatch. It runs as root, on nothing but the standard library."""
