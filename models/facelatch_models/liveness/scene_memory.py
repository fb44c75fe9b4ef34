"""What the fixed camera sees when nobody is there, learnt so slowly that no picture can pose as it.

A remembered scene is never blended with what is seen later, so nothing can fade in or creep in by pieces.
Scenes are only added whole: the first, those that the administrator teaches, and those that last for hours.
"""

import math
from collections import deque
from itertools import count
from typing import Self

import numpy as np

from facelatch_models.faces import Box, Image
from facelatch_models.liveness.calm import Calm
from facelatch_models.liveness.motion import nudged_towards, sways
from facelatch_models.liveness.surround import SceneVerdict, judge_surround
from facelatch_models.liveness.view import HEIGHT, WIDTH, View, box_in_view
from facelatch_models.stages import Arrays

__all__ = ["SceneMemory", "SceneVerdict"]

FIRST_CALM_S = 1.5
# Longer than a picture goes unnoticed on a door in use, and shorter than a night.
LONG_CALM_S = 6 * 3600
# Longer than someone lingers with their back to the camera.
TAMPER_S = 20
CHECK_EVERY_S = 1.0
# A longer wait between frames is a gap: nobody knows what the camera faced meanwhile.
GAP_S = 2.0
SWAY_WINDOW_S = 0.5
SCENES_OF_EACH_KIND = 3

# Grades of `View.likeness`.
SAME_VIEW = 0.8
SAME_PLACE = 0.4
OTHER_PLACE = 0.1


class SceneMemory:
    """`revision` rises whenever `to_arrays` has something new to save."""

    def __init__(self) -> None:
        self.tampered = False
        self.revision = 0
        self._taught: deque[View] = deque(maxlen=SCENES_OF_EACH_KIND)
        self._settled: deque[View] = deque(maxlen=SCENES_OF_EACH_KIND)
        self._nudged: View | None = None
        self._calm: Calm | None = None
        self._with_face: deque[tuple[float, View]] = deque()
        self._last_checked: View | None = None
        self._checks = count()
        self._observed_at = -math.inf
        self._unchecked_s = 0.0
        self._elsewhere_s = 0.0

    @property
    def known(self) -> bool:
        return bool(self._taught)

    def observe(self, frame: Image, now: float, face_in_view: bool) -> None:
        """Call this several times a second, whoever is or is not there. `now` is in monotonic seconds."""
        step_s, self._observed_at = now - self._observed_at, now
        while self._with_face and now - self._with_face[0][0] > SWAY_WINDOW_S:
            self._with_face.popleft()
        if face_in_view:
            self._with_face.append((now, View.of(frame)))

        if face_in_view or not 0 <= step_s <= GAP_S:
            self._unchecked_s = 0.0
            if not self.known:
                self._calm = None
        elif not self.known:
            self._learn_first(View.of(frame), step_s)
        else:
            self._unchecked_s += step_s
            if self._unchecked_s >= CHECK_EVERY_S:
                self._check(View.of(frame), self._unchecked_s)
                self._unchecked_s = 0.0

    def learn(self, frame: Image) -> None:
        """Trust this view, which should have nobody in it, and forget what was learnt without being told."""
        self._teach(View.of(frame))

    def judge(self, frame: Image, box: Box) -> SceneVerdict:
        """Does the face in `box` stand in the known scene?"""
        if not self.known:
            return "unsure"
        view = View.of(frame)
        earlier = [before for _, before in self._with_face if not np.array_equal(before.grey, view.grey)]
        # The newest shows a tremor, and the oldest a slow drift.
        return judge_surround(view, box_in_view(box, frame), self._scenes, earlier[:1] + earlier[1:][-1:])

    def to_arrays(self) -> Arrays:
        def stacked(scenes: deque[View]) -> Image:
            return np.array([scene.grey for scene in scenes], np.uint8).reshape(-1, HEIGHT, WIDTH)

        tampered = np.array([self.tampered], np.uint8)
        return {"taught": stacked(self._taught), "settled": stacked(self._settled), "tampered": tampered}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        memory = cls()
        memory._taught.extend(map(View, arrays["taught"]))
        memory._settled.extend(map(View, arrays["settled"]))
        memory.tampered = bool(arrays["tampered"].any())
        return memory

    @property
    def _stored(self) -> list[View]:
        return [*self._taught, *self._settled]

    @property
    def _scenes(self) -> list[View]:
        return [*self._stored, self._nudged] if self._nudged else self._stored

    def _learn_first(self, view: View, seconds: float) -> None:
        if view.dark:
            self._calm = None
        elif self._calm is None:
            self._calm = Calm(view, FIRST_CALM_S)
        else:
            self._calm.add(view, seconds)
            if self._calm.complete:
                self._teach(self._calm.scene())

    def _teach(self, view: View) -> None:
        # Likeness overlooks what is too dark to see, so ask both ways: night must not replace day.
        others = [old for old in self._taught if min(view.likeness(old), old.likeness(view)) < SAME_VIEW]
        self._taught = deque([*others, view], SCENES_OF_EACH_KIND)
        self._settled.clear()
        self._calm = self._nudged = None
        self.tampered, self._elsewhere_s = False, 0.0
        self.revision += 1

    def _check(self, view: View, seconds: float) -> None:
        """Take stock after `seconds` with no face."""
        before, self._last_checked = self._last_checked, view
        if view.dark:
            return
        likeness = max(view.likeness(scene) for scene in self._stored)
        if likeness >= SAME_VIEW:
            self._calm = self._nudged = None
        else:
            steady = before is not None and not sways(view, before)
            if steady:
                self._follow_nudge(view, likeness)
            self._settle(view, seconds, steady)
            likeness = max(view.likeness(scene) for scene in self._scenes)
        self._watch_for_tampering(likeness, seconds)

    def _follow_nudge(self, view: View, likeness: float) -> None:
        """Move a remembered scene to fit a knocked camera. Nothing of `view` itself is kept."""
        if self._nudged and view.likeness(self._nudged) >= SAME_VIEW:
            return
        # One scene at each check keeps this cheap through hours of unfamiliar light.
        moved = nudged_towards(self._stored[next(self._checks) % len(self._stored)], view)
        if moved and view.likeness(moved) > max(likeness, SAME_PLACE):
            self._nudged = moved

    def _settle(self, view: View, seconds: float, steady: bool) -> None:
        """Calm counts for a new view and anything else against it, so passers-by only delay it."""
        if self._calm is None or self._calm.seconds < 0:
            self._calm = Calm(view, LONG_CALM_S)
        elif steady and view.likeness(self._calm.view) >= SAME_VIEW:
            self._calm.add(view, seconds)
        else:
            self._calm.seconds -= seconds
        if self._calm.complete:
            self._settled.append(self._calm.scene())
            self._calm = None
            self.revision += 1

    def _watch_for_tampering(self, likeness: float, seconds: float) -> None:
        self._elsewhere_s = self._elsewhere_s + seconds if likeness < OTHER_PLACE else 0.0
        tampered = likeness < SAME_PLACE if self.tampered else self._elsewhere_s >= TAMPER_S
        if tampered != self.tampered:
            self.tampered = tampered
            self.revision += 1
