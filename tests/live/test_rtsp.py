"""The whole main path through the two live processes, from a real RTSP server."""

import os
import shutil
import signal
import socket
import subprocess
import threading
import time
from itertools import cycle

import cv2
import numpy as np
import pytest

from running import ENROL, Running, eventually

FPS = 10


class Camera:
    """mediamtx, fed by ffmpeg, fed with whichever clip is being shown."""

    def __init__(self, folder, scene):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url, self.folder, self.scene = f"rtsp://127.0.0.1:{self.port}/door", folder, scene
        (folder / "mediamtx.yml").write_text("paths:\n  door:\n")
        # RTSP on loopback is all that it may listen for.
        self.settings = {f"MTX_{server}": "no" for server in ("RTMP", "HLS", "WEBRTC", "SRT", "MOQ")}
        self.settings |= {"MTX_RTSPADDRESS": f"127.0.0.1:{self.port}", "MTX_RTSPTRANSPORTS": "tcp"}
        self.show(None)

    def show(self, clip):
        if clip is None:
            empty, rng = cv2.imread(str(self.scene / "empty.jpg")), np.random.default_rng(0)
            frames = [cv2.add(empty, rng.integers(0, 5, empty.shape, np.uint8)) for _ in range(5)]
        else:
            frames = [cv2.imread(str(path)) for path in sorted((clip / "frames").iterdir())]
        self.frames = cycle(frames + frames[-2:0:-1])

    def start(self):
        self.server = subprocess.Popen(
            ["mediamtx", "mediamtx.yml"],
            cwd=self.folder,
            env=os.environ | self.settings,
            stdout=subprocess.DEVNULL,
        )
        eventually(self._is_listening)
        raw = [
            "-f",
            "rawvideo",
            "-pix_fmt",
            "bgr24",
            "-s",
            "640x480",
            "-r",
            str(FPS),
            "-probesize",
            "32",
            "-i",
            "-",
        ]
        h264 = [
            "-c:v",
            "libx264",
            "-preset",
            "ultrafast",
            "-tune",
            "zerolatency",
            "-crf",
            "18",
            "-g",
            str(FPS),
        ]
        rtsp = ["-pix_fmt", "yuv420p", "-f", "rtsp", "-rtsp_transport", "tcp", self.url]
        self.encoder = subprocess.Popen(["ffmpeg", "-v", "fatal", *raw, *h264, *rtsp], stdin=subprocess.PIPE)
        self.stopping = threading.Event()
        self.filming = threading.Thread(target=self._film)
        self.filming.start()

    def stop(self):
        self.stopping.set()
        self.filming.join()
        self.encoder.communicate()
        self.server.kill()
        self.server.wait()

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def _film(self):
        due = time.monotonic()
        while not self.stopping.wait(max(due - time.monotonic(), 0)):
            self.encoder.stdin.write(next(self.frames).tobytes())
            self.encoder.stdin.flush()
            due += 1 / FPS


@pytest.fixture
def camera(data, tmp_path):
    if not (shutil.which("mediamtx") and shutil.which("ffmpeg")):
        pytest.skip("needs mediamtx and ffmpeg on the PATH")
    camera = Camera(tmp_path, data / "visits/live/n07_2")
    camera.start()
    yield camera
    camera.stop()


def test_invite_enrol_leave_return_with_the_worker_killed_half_way(either_engine, camera, data):
    site, member, stranger = either_engine, camera.scene, data / "visits/live/n05_2"
    with Running(site, source=camera.url) as door:
        eventually(lambda: door.status["scene_known"])

        camera.show(stranger)
        eventually(lambda: door.logged("denied"))
        door.press(ENROL, 1.2)
        eventually(lambda: door.logged("doorbell"))
        assert site.names() == []

        camera.show(member)
        site.ok("invite", "Ana")
        door.press(ENROL, 1.2)
        eventually(lambda: door.logged("enrolled") or door.logged("enrolment_failed"))
        assert site.names() == ["Ana"]
        time.sleep(1)
        camera.show(None)
        time.sleep(1)

        killed = door.status["worker_pid"]
        os.kill(killed, signal.SIGKILL)
        eventually(lambda: door.status["worker_pid"] != killed and door.status["faces_work"])
        time.sleep(4)
        assert len(door.lock_changes) == 1

        camera.show(member)
        eventually(lambda: len(door.lock_changes) == 3)
        refusals = len(door.logged("denied") + door.logged("pin_requested"))
        camera.show(stranger)
        assert eventually(lambda: len(door.logged("denied")) > refusals)
    _, (opened, _), (closed, _) = door.lock_changes
    assert closed - opened == pytest.approx(5, abs=0.5)
    assert [row["person"] for row in door.logged("granted")] == ["Ana"]


def test_a_stream_that_hangs_or_vanishes_is_reopened(site, camera):
    with Running(site, source=camera.url) as door:
        eventually(lambda: door.status["faces_work"])
        for fail, recover in (
            (
                lambda: camera.server.send_signal(signal.SIGSTOP),
                lambda: camera.server.send_signal(signal.SIGCONT),
            ),
            (camera.stop, camera.start),
        ):
            fail()
            try:
                eventually(lambda: "camera" in door.status["faults"])
            finally:
                recover()
            assert eventually(lambda: door.status["faces_work"])
