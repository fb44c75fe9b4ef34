"""The published networks, and how they are made fast on onnxruntime."""
