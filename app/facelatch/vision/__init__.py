"""From camera frames to sightings. It runs in the worker process, and only reads the store."""
