import hashlib
import shutil
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from facelatch_models.networks.catalogue import PUBLISHED
from support import Site

SFACE = PUBLISHED["sface"].file


@pytest.fixture
def new(tmp_path):
    return Site(tmp_path / "new")


@pytest.fixture
def served(tmp_path):
    """A folder, and the loopback address at which it is served."""

    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    folder = tmp_path / "served"
    folder.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_init_downloads_and_checks_the_models(new, served, published_models):
    shutil.copytree(published_models, served[0], dirs_exist_ok=True, copy_function=shutil.copyfile)
    assert "neural" in new.ok("init", "--mirror", served[1])
    for published in PUBLISHED.values():
        assert hashlib.sha256((new.home.models / published.file).read_bytes()).hexdigest() == published.sha256


@pytest.mark.parametrize(("content", "cause"), [(None, "404"), (b"<html>log in</html>", "SHA-256")])
def test_a_failed_download_names_both_ways_on_and_makes_no_home(new, served, content, cause):
    if content:
        (served[0] / PUBLISHED["yunet"].file).write_bytes(content)
    line = new.refusal("init", "--mirror", served[1])
    assert all(words in line for words in (cause, "--models DIR", "--engine classic"))


def test_a_wrong_model_file_is_named(new, published_models, tmp_path):
    shutil.copytree(published_models, tmp_path / "files", copy_function=shutil.copyfile)
    (tmp_path / "files" / SFACE).write_bytes(b"something else")
    assert SFACE in new.refusal("init", "--models", tmp_path / "files")


def test_a_damaged_model_is_refused_and_a_damaged_cache_is_remade(neural, data, published_models):
    photo = data / "gatech/s01/01.jpg"
    neural.enrol("Ana", [photo])
    for damaged in (next(neural.home.models.glob("prepared-sface*")), neural.home.models / SFACE):
        assert neural.rows("identify", photo)[0]["person"] == "Ana"
        damaged.unlink()
        damaged.write_bytes(b"rot")
    assert "engine fetch" in neural.refusal("identify", photo)
    neural.ok("engine", "fetch", "--models", published_models)
    assert neural.rows("identify", photo)[0]["person"] == "Ana"


def test_init_never_overwrites_a_home(site):
    assert "exists" in site.refusal("init", "--engine", "classic")


@pytest.mark.parametrize(
    ("words", "hint"),
    [(["--engine", "magic"], "neural or classic"), (["--timezone", "Europe/Berln"], "Europe/Berlin")],
)
def test_init_checks_its_options_first(new, words, hint):
    assert hint in new.refusal("init", *words)


def test_a_command_without_a_home_says_how_to_make_one(new):
    assert "facelatch init" in new.refusal("people", "list")


def test_config_set_changes_one_line_and_keeps_comments(site):
    site.home.config.write_text("# ours\n" + site.home.config.read_text())
    before = set(site.home.config.read_text().splitlines())
    site.ok("config", "set", "door.unlock_s", "7.5")
    assert before ^ set(site.home.config.read_text().splitlines()) == {"unlock_s = 5", "unlock_s = 7.5"}
    assert site.rows("config", "show", "door.unlock_s") == [{"key": "door.unlock_s", "value": 7.5}]


@pytest.mark.parametrize(
    ("key", "value", "hint"),
    [
        ("door.unlock_s", "400", "1 to 30"),
        ("door.unlock_s", "-1", "1 to 30"),
        ("door.unlock_s", "nan", "1 to 30"),
        ("door.unlock_sec", "4", "try door.unlock_s"),
        ("lock.pin", "22", "exit_button.pin"),
        ("recognition.engine", "neural", "engine use"),
        ("liveness.policy", "off", "photos may open this door"),
    ],
)
def test_a_bad_setting_is_refused_with_the_fix(site, key, value, hint):
    assert hint in site.refusal("config", "set", key, value)


@pytest.mark.parametrize(
    "text", [b"[door\n", b"[door]\nunlock_s = 'long'\n", b"door = 3\n", b"", b"\xff\xfe[\x00"]
)
@pytest.mark.parametrize("words", [["run"], ["people", "add", "Ana"]])
def test_a_bad_config_stops_a_command_with_one_line(site, text, words):
    site.home.config.write_bytes(text)
    assert "facelatch.toml" in site.refusal(*words)


def test_config_set_can_mend_a_bad_value(site):
    site.home.config.write_text(site.home.config.read_text().replace("unlock_s = 5", "unlock_s = 400"))
    site.ok("config", "set", "door.unlock_s", 4)
    assert site.names() == []


def test_a_cameras_password_stays_in_the_config(site):
    printed = site.ok("config", "set", "camera.source", "rtsp://admin:hunter2@127.0.0.1/1")
    assert "hunter2" not in printed + site.ok("config", "show") + site.ok("log")


def test_a_missing_camera_is_one_line(site, monkeypatch):
    assert "no camera at /dev/video99" in site.refusal("run", "--source", "/dev/video99")
    monkeypatch.setitem(sys.modules, "libcamera", None)
    assert "--system-site-packages" in site.refusal("run", "--source", "picamera")
