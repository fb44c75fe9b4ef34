"""Stages that nominate a person and score the nomination."""
