"""What the fixed camera sees when nobody is there, learnt so slowly that no picture can pose as it."""

from typing import Self

import numpy as np

from facelatch_models.faces import Box, Image
from facelatch_models.liveness.surround import SceneVerdict, judge_surround
from facelatch_models.liveness.view import HEIGHT, WIDTH, View, box_in_view
from facelatch_models.stages import Arrays

__all__ = ["SceneMemory", "SceneVerdict"]

FIRST_CALM_S = 1.5
LONGEST_STEP_S = 0.5


class SceneMemory:
    def __init__(self) -> None:
        self.tampered = False
        self.revision = 0
        self._scenes: list[View] = []
        self._calm_s = 0.0
        self._seen_at = -np.inf

    @property
    def known(self) -> bool:
        return bool(self._scenes)

    def observe(self, frame: Image, now: float, face_in_view: bool) -> None:
        step, self._seen_at = now - self._seen_at, now
        if self.known:
            return
        if face_in_view or View.of(frame).dark:
            self._calm_s = 0.0
        elif step <= LONGEST_STEP_S:
            self._calm_s += step
        if self._calm_s >= FIRST_CALM_S:
            self.learn(frame)

    def learn(self, frame: Image) -> None:
        self._scenes = [View.of(frame)]
        self.tampered = False
        self.revision += 1

    def judge(self, frame: Image, box: Box) -> SceneVerdict:
        if not self.known:
            return "unsure"
        return judge_surround(View.of(frame), self._scenes[0], box_in_view(box, frame))

    def to_arrays(self) -> Arrays:
        scenes = np.array([scene.grey for scene in self._scenes], np.uint8).reshape(-1, HEIGHT, WIDTH)
        return {"scenes": scenes, "tampered": np.array([self.tampered], np.uint8)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        memory = cls()
        memory._scenes = [View(grey) for grey in arrays["scenes"]]
        memory.tampered = bool(arrays["tampered"].any())
        return memory
