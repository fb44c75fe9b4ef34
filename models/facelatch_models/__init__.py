"""Pure vision: arrays in, results out. Start at `engine.Engine` and `recipes`."""
