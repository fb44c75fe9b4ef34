"""Looking through the camera while the terminal is stopped, with the same vision that the door uses."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial

from facelatch.config import Config
from facelatch.errors import Problem
from facelatch.hardware.cameras import NO_CAMERA, open_camera
from facelatch.hardware.cameras.feed import Feed
from facelatch.hardware.cameras.rotation import rotated
from facelatch.home import Home
from facelatch.store import door_memory
from facelatch.store.database import Store
from facelatch.terminal import messages
from facelatch.terminal.requests import Peek, View
from facelatch.vision.vision import Vision
from facelatch_models.faces import Image

# Automatic exposure and white balance take about this long to settle.
WARM_UP_S = 1.0


@contextmanager
def own_camera(home: Home, config: Config, store: Store) -> Iterator[Callable[[Peek], View]]:
    if config.camera.source == NO_CAMERA:
        raise Problem("no camera is set; choose one with `facelatch config set camera.source`")
    with closing(Feed(partial(open_camera, config.camera))) as feed:
        vision = Vision(home, config, store)
        next_frame(feed)
        time.sleep(WARM_UP_S)

        def look(request: Peek) -> View:
            frame, shot_at = next_frame(feed)
            vision.process(rotated(frame, config.camera.rotation), shot_at)
            *reports, answer = vision.obey(messages.Asked(0, request), shot_at)
            assert isinstance(answer, messages.Answered)
            if answer.reply.view is None:
                raise Problem(answer.reply.problem)
            for report in reports:
                if request.learn and isinstance(report, messages.SceneLearnt):
                    door_memory.save_scene(store, report.arrays)
            return answer.reply.view

        yield look


def next_frame(feed: Feed) -> tuple[Image, float]:
    while not (shot := feed.take(0.2)):
        if feed.problem:
            raise Problem(feed.problem)
    return shot
