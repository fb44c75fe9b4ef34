"""Following the face in front from frame to frame, and telling whether it has come to a stop."""

import math
from collections import deque

from facelatch_models.faces import Face

SAME_FACE_OVERLAP = 0.3
CROSSING_OVERLAP = 0.1
LOST_AFTER_S = 0.5
# A slow board may spend longer than that on one enrolment sample, with the face there all the while.
SLOWEST_FRAME_S = 1.5
# Two people side by side are about as large as each other; without this they would swap on every frame.
OVERTAKE = 1.15
# In face widths a second. Somebody walking past at arm's length does about six.
PAUSING_SPEED = 0.7
SPEED_WINDOW_S = 0.35
SHORTEST_WINDOW_S = 0.08


class Track:
    def __init__(self, face: Face, now: float) -> None:
        self.face, self.since, self.last_seen = face, now, now
        self._path = deque([(now, face.box.centre)])

    def continuation(self, faces: list[Face]) -> Face | None:
        """This track's face among `faces`, if it has not jumped."""
        best = max(faces, key=lambda face: face.box.overlap(self.face.box), default=None)
        return best if best and best.box.overlap(self.face.box) >= SAME_FACE_OVERLAP else None

    def move_to(self, face: Face, now: float) -> None:
        self.face, self.last_seen = face, now
        self._path.append((now, face.box.centre))
        while len(self._path) > 2 and now - self._path[0][0] > SPEED_WINDOW_S:
            self._path.popleft()

    @property
    def is_pausing(self) -> bool:
        (start, origin), (end, place) = self._path[0], self._path[-1]
        seconds = end - start
        return (
            seconds >= SHORTEST_WINDOW_S
            and math.dist(origin, place) <= PAUSING_SPEED * self.face.box.width * seconds
        )


def follow(track: Track | None, near: list[Face], now: float) -> Track | None:
    """The track of the front face after this frame. A new object means that earlier evidence is void.

    `near` is largest first. A track ends when it breaks, jumps, crosses another face or is overtaken.
    """
    own = track.continuation(near) if track else None
    if track and now - track.last_seen > (SLOWEST_FRAME_S if own else LOST_AFTER_S):
        track = own = None
    if not near:
        return track
    if track and own is None and near[0].box.width * OVERTAKE < track.face.box.width:
        # The front face was missed for a frame. That must not put somebody behind it in front.
        return track
    front = own if own and own.box.width * OVERTAKE >= near[0].box.width else near[0]
    crossed = any(other is not front and other.box.overlap(front.box) > CROSSING_OVERLAP for other in near)
    if track is None or front is not own or crossed:
        return Track(front, now)
    track.move_to(front, now)
    return track
