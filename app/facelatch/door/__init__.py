"""The door's rules, as a pure state machine: no I/O, no clock, no numpy. Start at `step.step`."""
