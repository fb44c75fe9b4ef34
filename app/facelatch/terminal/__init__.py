"""The running terminal: the door loop, its helpers, the control socket and replay."""
