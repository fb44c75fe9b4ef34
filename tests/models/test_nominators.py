import io
import subprocess
import sys

import numpy as np
import pytest

from facelatch_models.faces import unit
from facelatch_models.stages import Stage

pytestmark = pytest.mark.parametrize("name", ["svm", "elm"])


def roster(counts, dimensions=512):
    """Templates, their labels and one more look at each person. Two looks at a person score about 0.35."""
    random = np.random.default_rng(0)
    people = random.normal(size=(len(counts), dimensions))

    def looks(labels):
        return unit((people[labels] + random.normal(0, 1.35, (len(labels), dimensions))).astype(np.float32))

    labels = np.repeat(np.arange(len(counts)), counts)
    return looks(labels), labels, looks(np.arange(len(counts)))


@pytest.mark.parametrize("counts", [[1, 1], [1, 12], [1] * 150, [1, 3, 10] * 50], ids=len)
def test_names_the_right_person_however_few_or_uneven_the_templates(name, counts):
    templates, labels, visits = roster(counts)
    named = Stage(name).build().fit(templates, labels).predict(visits)
    assert np.mean(named == np.arange(len(counts))) >= 0.99


def test_round_trips_through_plain_arrays(name):
    templates, labels, _ = roster([3] * 10)
    fitted, stored = Stage(name).build().fit(templates, labels), io.BytesIO()
    np.savez(stored, **fitted.to_arrays())
    loaded = Stage(name).build().load_arrays(dict(np.load(io.BytesIO(stored.getvalue()), allow_pickle=False)))
    anybody = np.random.default_rng(1).normal(size=(100, 512)).astype(np.float32)
    assert np.array_equal(loaded.predict(anybody), fitted.predict(anybody))


def test_one_face_enrolled_twice_does_not_take_other_peoples_visits(name):
    templates, labels, visits = roster([1] * 6)
    templates[1] = templates[0]
    assert Stage(name).build().fit(templates, labels).predict(visits[2:]).tolist() == [2, 3, 4, 5]


def test_building_one_does_not_import_scikit_learn(name):
    program = (
        f"import sys; from facelatch_models.stages import Stage; Stage({name!r}).build(); print(*sys.modules)"
    )
    assert "sklearn" not in subprocess.check_output([sys.executable, "-c", program], text=True).split()
