"""A face-recognition door terminal for the Raspberry Pi."""
