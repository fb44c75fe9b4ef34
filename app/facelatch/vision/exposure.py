"""Metering on the face: a doorway is often lit from behind, and the camera exposes for the street."""

from facelatch_enroll.quality import Quality

# The face's brightest part should lie between these. The band is wide, so every skin tone is left as it is.
DIM, GLARING = 90, 245
STEP_STOPS = 0.5
MAX_STOPS = 2.0
# Automatic exposure needs a few frames to follow.
SETTLE_S = 0.4
KEEP_FOR_S = 3.0


class FaceMeter:
    def __init__(self) -> None:
        self._stops = 0.0
        self._changed_at = self._seen_at = float("-inf")

    def stops(self, face: Quality | None, now: float) -> float:
        """The exposure compensation to ask of the camera."""
        if face is None:
            if now - self._seen_at > KEEP_FOR_S:
                self._stops = 0.0
            return self._stops
        self._seen_at = now
        direction = (face.highlight < DIM) - (face.highlight > GLARING)
        if direction and now - self._changed_at >= SETTLE_S:
            self._stops = max(-MAX_STOPS, min(self._stops + direction * STEP_STOPS, MAX_STOPS))
            self._changed_at = now
        return self._stops
