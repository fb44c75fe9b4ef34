import shutil
import sqlite3
from contextlib import closing

import cv2
import numpy as np
import pytest
from PIL import Image

from facelatch import arrays
from facelatch_enroll import folders


@pytest.fixture
def shots(data):
    return lambda person, numbers=(1, 2, 3): [data / f"gatech/{person}/{number:02}.jpg" for number in numbers]


def who(site, *paths):
    return [row["person"] for row in site.rows("identify", *paths)]


def save(path, picture):
    cv2.imwrite(str(path), picture)
    return path


def test_identify_knows_members_and_nobody_else(either_engine, shots, tmp_path):
    site, wall = either_engine, save(tmp_path / "wall.png", np.full((480, 640, 3), 128, np.uint8))
    assert who(site, *shots("s01", [1])) == [None]
    site.enrol("Ana", shots("s01"))
    assert who(site, *shots("s01", [1]), *shots("s03", [1]), wall) == ["Ana", None, None]


def test_switching_engine_needs_no_new_enrolment(site, shots, published_models):
    for name, person in (("Ana", "s01"), ("Ben", "s03")):
        site.enrol(name, shots(person))
    for engine in ("neural", "classic"):
        site.ok("engine", "use", engine, "--models", published_models)
        assert [row["engine"] for row in site.rows("engine", "list") if row["in_use"]] == [engine]
        assert who(site, *shots("s01", [2]), *shots("s03", [2]), *shots("s05", [2])) == ["Ana", "Ben", None]
        site.enrol(f"Joined under {engine}", shots({"neural": "s07", "classic": "s09"}[engine]))
    assert who(site, *shots("s07", [1])) == ["Joined under neural"]


def test_either_precision_works_with_the_stored_templates(neural, shots):
    neural.enrol("Ana", shots("s01"))
    scores = []
    for precision in ("exact", "int8"):
        neural.ok("config", "set", "recognition.precision", precision)
        (row,) = neural.rows("identify", *shots("s01", [5]))
        scores.append(row["score"])
    assert 0 < abs(scores[0] - scores[1]) < 0.03
    with neural.store() as store:
        assert store.rows("SELECT DISTINCT maker FROM templates") == [("neural/1",)]


@pytest.mark.parametrize(
    ("int8_ms", "agrees", "chosen"),
    [(3, True, "int8"), (9.5, True, "exact"), (3, False, "exact"), (None, True, "exact")],
)
def test_tuning_keeps_int8_only_where_it_runs_faster_and_agrees(neural, monkeypatch, int8_ms, agrees, chosen):
    def timed(_, recipe):
        return (
            (float(int8_ms), np.array([agrees, not agrees], float))
            if recipe.variant_of
            else (10.0, np.array([1.0, 0]))
        )

    monkeypatch.setattr("facelatch.tuning._time", timed)
    assert [row["precision"] for row in neural.rows("engine", "tune") if row["chosen"]] == [chosen]
    assert neural.rows("config", "show", "recognition.precision")[0]["value"] == chosen


def test_an_engine_whose_models_are_missing_is_not_switched_to(site, tmp_path):
    assert "missing" in site.refusal("engine", "use", "neural", "--models", tmp_path)


@pytest.mark.parametrize("classifier", ["svm", "elm"])
def test_the_classifier_is_stored_as_plain_arrays_and_erased_with_anybody(site, shots, classifier):
    site.ok("config", "set", "recognition.classifier", classifier)
    for name, person in (("Anastasia", "s01"), ("Ben", "s03")):
        site.enrol(name, shots(person))
    with closing(sqlite3.connect(site.home.database)) as db:
        ((kind, packed),) = db.execute("SELECT kind, arrays FROM classifiers").fetchall()
        own = "SELECT jpeg, vector FROM samples JOIN templates ON sample = samples.id ORDER BY samples.rowid"
        traces = [
            b"nastasia",
            *(blob[-80:-40] for blob in (*db.execute(own).fetchone(), packed[: len(packed) // 2])),
        ]
    assert kind == classifier
    assert {array.dtype.kind for array in arrays.unpack(packed).values()} <= set("fiu")
    assert who(site, *shots("s01", [1]), *shots("s03", [1])) == ["Anastasia", "Ben"]
    assert all(map(site.holds, traces))
    site.ok("people", "remove", "Anastasia", "--yes")
    assert not any(map(site.holds, traces))
    assert who(site, *shots("s01", [1]), *shots("s03", [1])) == [None, "Ben"]


@pytest.mark.parametrize(
    ("spoil", "advice"),
    [
        (lambda photo, other: np.hstack([photo, other]), "two faces"),
        (lambda photo, _: cv2.GaussianBlur(photo, (0, 0), 8), "blurred"),
        (lambda photo, _: photo // 9, "too dark"),
        (
            lambda photo, _: cv2.resize(photo, None, fx=0.3, fy=0.3, interpolation=cv2.INTER_AREA),
            "pixels wide",
        ),
        (lambda photo, _: photo[:80], "no face"),
    ],
    ids=["two faces", "blurred", "dark", "small", "no face"],
)
def test_a_poor_photo_is_refused_with_advice(neural, shots, tmp_path, spoil, advice):
    photo, other = (cv2.imread(str(shots(person)[0])) for person in ("s01", "s03"))
    assert advice in neural.refusal(
        "enroll", "Ana", save(tmp_path / "x.png", spoil(photo, other)), "--consent", "form"
    )


@pytest.mark.parametrize(
    ("keep", "cause"), [(0, "empty"), (3, "not a photo"), (3000, "damaged"), (None, "No such")]
)
def test_one_unreadable_photo_stops_the_enrolment(site, shots, tmp_path, keep, cause):
    if keep is not None:
        (tmp_path / "bad.jpg").write_bytes(shots("s01")[0].read_bytes()[:keep])
    line = site.refusal("enroll", "Ana", *shots("s01"), tmp_path / "bad.jpg", "--consent", "form")
    assert "bad.jpg" in line
    assert cause in line
    assert cause in site.refusal("identify", tmp_path / "bad.jpg")


def test_no_face_is_stored_without_consent(site, shots):
    assert site.run("enroll", "Ana", *shots("s01")).exit_code == 2
    assert "consent" in site.refusal("enroll", "Ana", *shots("s01"), "--consent", " ")


def test_one_face_cannot_have_two_names_unless_on_purpose(either_engine, shots):
    site = either_engine
    site.enrol("Ana", shots("s01"))
    assert "enrolled as Ana" in site.refusal("enroll", "Twin", *shots("s01", [2, 3]), "--consent", "form")
    site.enrol("Twin", shots("s01", [2, 3]), "--lookalike")
    assert [row["lookalike"] for row in site.rows("people", "list")] == [True, True]


@pytest.mark.parametrize("leaving", [("people", "remove"), ("consent", "withdraw")])
def test_a_mark_outlives_the_twin_until_it_is_lifted(site, shots, leaving):
    site.enrol("Ana", shots("s01"))
    site.enrol("Twin", shots("s01", [2, 3]), "--lookalike")
    assert "could still take Ana" in site.refusal("people", "lookalikes", "--unmark", "Ana")
    site.ok(*leaving, "Twin", "--yes")
    site.enrol("Ana", shots("s01", [2, 3]), "--replace")
    assert [row["name"] for row in site.rows("people", "list") if row["lookalike"]] == ["Ana"]
    assert site.rows("people", "lookalikes") == [{"name": "Ana", "other": None, "marked": True}]
    site.ok("people", "lookalikes", "--unmark", "Ana")
    assert site.rows("people", "lookalikes") == []
    assert "not marked" in site.refusal("people", "lookalikes", "--unmark", "Ana")


def test_a_face_like_two_members_marks_both(site, shots):
    site.enrol("Ana", shots("s01"))
    site.enrol("Eva", shots("s01"), "--lookalike")
    with site.store() as store:
        store.rows("DELETE FROM lookalikes")
    site.enrol("Ida", shots("s01", [2, 3]), "--lookalike")
    assert [row["lookalike"] for row in site.rows("people", "list")] == [True] * 3


def test_one_name_cannot_have_two_faces(neural, shots):
    mixed = [*shots("s01"), *shots("s03", [4])]
    assert "04.jpg does not show the same" in neural.refusal("enroll", "Ana", *mixed, "--consent", "form")
    neural.enrol("Ana", shots("s01"))
    assert "--replace" in neural.refusal("enroll", "ana", *shots("s03"), "--consent", "form")
    neural.enrol("Ana", shots("s03"), "--replace")
    assert who(neural, *shots("s01", [5]), *shots("s03", [5])) == [None, "Ana"]


def test_photos_as_people_save_them(neural, shots, tmp_path):
    neural.enrol("Ana", shots("s01"))
    with Image.open(shots("s01", [4])[0]) as photo:
        sideways = Image.Exif()
        sideways[0x0112] = 6
        photo.rotate(90, expand=True).save(tmp_path / "sideways.jpg", exif=sideways)
        for mode, name in (
            ("L", "grey.jpg"),
            ("CMYK", "cmyk.jpg"),
            ("RGBA", "rgba.png"),
            ("P", "palette.png"),
        ):
            photo.convert(mode).save(tmp_path / name)
        Image.fromarray(np.asarray(photo.convert("L"), np.uint16) * 257).save(tmp_path / "deep.png")
        photo.save(tmp_path / "heic.jpg", "HEIF")
        photo.save(tmp_path / "web.webp")
        photo.resize((8000, 6000)).save(tmp_path / "48 megapixels.JPG")
        for width in (80, 150, 300, 450):
            scaled = photo.resize((width * 640 // 130, width * 480 // 130))
            scaled.save(tmp_path / f"face {width} wide.png", compress_level=1)
    saved = folders.files_in(tmp_path)
    assert dict(zip(saved, who(neural, *saved), strict=True)) == dict.fromkeys(saved, "Ana")


def test_heic_without_its_extra_names_the_remedy(site, tmp_path, monkeypatch):
    Image.new("RGB", (64, 64)).save(tmp_path / "phone.jpg", "HEIF")
    Image.init()
    monkeypatch.delitem(Image.OPEN, "HEIF")
    assert "pillow-heif" in site.refusal("identify", tmp_path / "phone.jpg")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_an_enormous_photo_is_refused_before_it_is_decoded(site, tmp_path):
    (tmp_path / "vast.pgm").write_bytes(b"P5 12000 12000 255 ")
    assert "megapixels" in site.refusal("identify", tmp_path / "vast.pgm")


def test_a_folder_import_takes_the_good_lists_the_bad_and_can_be_repeated(either_engine, shots, tmp_path):
    site, folder = either_engine, tmp_path / "staff"
    for name, paths in (("Ana", shots("s01")), ("Ben", shots("s03")), ("Nobody", [])):
        (folder / name).mkdir(parents=True)
        for path in paths:
            shutil.copy(path, folder / name)
    for litter in ("Ben/cv.pdf", "Ben/.DS_Store", "Ana/Thumbs.db"):
        (folder / litter).write_text("text")
    for outcome in ("2 added, 1 refused", "1 refused, 2 unchanged"):
        result = site.run("people", "import", folder, "--consent", "contracts")
        assert (result.exit_code, result.stdout) == (1, f"Imported 2 of 3 people: {outcome}.\n")
        assert [line.split(":")[0].split("/")[-1] for line in result.stderr.splitlines()] == [
            "cv.pdf",
            "Nobody",
        ]
        assert [(row["name"], row["faces"]) for row in site.rows("people", "list")] == [
            ("Ana", 3),
            ("Ben", 3),
        ]
