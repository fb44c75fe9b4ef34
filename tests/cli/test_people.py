import os
import subprocess
import sys
from pathlib import Path

import pytest


def test_an_ambiguous_name_is_refused_and_an_id_settles_it(site):
    site.ok("people", "add", "Ana Silva")
    assert "--namesake" in site.refusal("people", "add", "ana  SILVA")
    site.ok("people", "add", "Ana Silva", "--namesake")
    first, second = (row["id"] for row in site.rows("people", "list"))
    assert first[:8] in site.refusal("people", "remove", "Ana Silva", "--yes")
    site.ok("people", "remove", first[:8], "--yes")
    assert [row["id"] for row in site.rows("people", "list")] == [second]


@pytest.mark.parametrize(
    "name", ["[bold]Ana[/]", "Robert'); DROP TABLE people;--", "=1+1", "../x", "李 小龍", "100%"]
)
def test_names_are_text(site, name):
    site.ok("people", "add", name)
    assert site.names() == [name]
    assert name in site.ok("people", "list")
    assert name in site.ok("log")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["add", "\x1b[2JAna"], "control character"),
        (["add", " "], "empty"),
        (["add", "A" * 201], "limit is 200"),
        (["add", "Ben", "--card", "007"], "belongs to Ana"),
        (["add", "Ben", "--card", "12ab"], "not a card number"),
        (["add", "Ben", "--until", "03/04/2027"], "could be"),
        (["add", "Ben", "--from", "2027-05-02", "--until", "2027-05-01"], "not after"),
        (["remove", "Ana"], "--yes"),
        (["remove", "Ann", "--yes"], "nobody is called"),
    ],
)
def test_refusals(site, words, cause):
    site.ok("people", "add", "Ana", "--card", 7)
    line = site.refusal("people", *words)
    assert cause in line
    assert "\x1b" not in line


def test_change_touches_only_what_is_given(site):
    site.ok("people", "add", "New person 1", "--group", "Staff", "--until", "2027-06-30", "--enroller")
    site.ok("people", "change", "new person 1", "--name", "Ana", "--until", "none")
    (row,) = site.rows("people", "list")
    assert (row["name"], row["groups"], row["until"], row["enroller"]) == ("Ana", ["staff"], None, True)


def test_once_there_are_schedules_a_misspelt_group_is_refused(site):
    site.ok("schedule", "set", "office", "mon-fri", "9:00-17:00")
    site.ok("group", "set", "staff", "--schedule", "office")
    assert "no group staf" in site.refusal("people", "add", "Ana", "--group", "staf")
    site.ok("people", "add", "Ana", "--group", "staff")
    assert "in use" in site.refusal("group", "remove", "staff")
    assert "in use" in site.refusal("schedule", "remove", "office")


def test_a_table_import_takes_the_good_lists_the_bad_and_can_be_repeated(site, tmp_path):
    rows = ["Staff list", "", "Name;Card;Group;From;Until;Desk", "Ana;0012;staff;;31.03.2027;4", ";;;;;"]
    rows += ["Ben;12;;;", "Cy;13;;;01/02/2027", "Di;14.0;;1 Mar 2027 08:00;", "Ana;15;;;"]
    (tmp_path / "staff.csv").write_text("\r\n".join(rows), "utf-8-sig")
    for _ in range(2):
        result = site.run("people", "import", tmp_path / "staff.csv")
        assert result.exit_code == 1
        assert [line.split(":")[0] for line in result.stderr.splitlines()] == [
            "Columns not used",
            "line 6",
            "line 7",
            "line 9",
            "To have such dates read, add --dates day-first or --dates month-first.",
        ]
        assert [(r["name"], r["cards"], r["from"], r["until"]) for r in site.rows("people", "list")] == [
            ("Ana", ["12"], None, "2027-04-01T00:00:00+02:00"),
            ("Di", ["14"], "2027-03-01T08:00:00+01:00", None),
        ]


def test_public_holidays_can_be_imported(site):
    site.ok("holiday", "import", "de-by")
    assert {"01-06", "12-25"} <= {row["day"][5:] for row in site.rows("holiday", "list")}
    assert "no holidays" in site.refusal("holiday", "import", "Narnia")


def test_the_log_is_oldest_first_and_can_be_cut_short(site):
    for name in ("Ana", "Ben", "Cy"):
        site.ok("people", "add", name)
    assert [row["person"] for row in site.rows("log", "--last", 2)] == ["Ben", "Cy"]


def test_a_stopped_door_cannot_be_told_to_open_later(site):
    assert "not running" in site.refusal("hold-open", "1h")
    assert "not running" in site.refusal("unlock")


@pytest.mark.parametrize(
    ("words", "suggestion"),
    [
        (["peple"], "'people'"),
        (["people", "lst"], "'list'"),
        (["why", "Anna Silva"], "Ana Silva?"),
        (["why", "silva"], "Ana Silva?"),
    ],
)
def test_a_typo_gets_a_suggestion(site, words, suggestion):
    site.ok("people", "add", "Ana Silva")
    assert suggestion in site.run(*words).stderr


@pytest.mark.parametrize(
    ("line", "offered"),
    [("pe", ["people"]), ("stay ch", ["check-in", "check-out"]), ("why an", ["Ana Silva"])],
)
def test_tab_completes_commands_and_names(site, line, offered):
    for name in ("Ana Silva", "Ana `reboot`", "Ana $HOME"):
        site.ok("people", "add", name)
    script = (
        f"{site.ok('completion', 'bash')}\nCOMP_WORDS=(facelatch {line}) COMP_CWORD={len(line.split())}\n"
    )
    script += '_facelatch_completion facelatch 2>/dev/null; printf "%s\\n" "${COMPREPLY[@]}"'
    env = os.environ | {
        "FACELATCH_HOME": str(site.folder),
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
    }
    assert subprocess.check_output(["bash", "-c", script], env=env, text=True).splitlines() == offered


def test_undoing_an_enrolment_leaves_the_earlier_one(site, data):
    photos = sorted((data / "orl/s1").iterdir())
    site.enrol("Ana", photos[:2])
    site.enrol("Ana", photos[2:5])
    for left in (2, 0):
        site.ok("people", "undo-enrolment", "Ana", "--yes")
        assert site.rows("people", "show", "Ana")[0]["faces"] == left
    assert "no face" in site.refusal("people", "undo-enrolment", "Ana", "--yes")


def test_look_alikes_are_found_and_can_be_marked(site, data):
    photos = sorted((data / "orl/s1").iterdir())
    site.enrol("Ana", photos[:3])
    site.enrol("Ben", sorted((data / "orl/s5").iterdir())[:3])
    site.enrol("Eva", photos[:3], "--lookalike")
    with site.store() as store:
        store.rows("DELETE FROM lookalikes")
    assert site.rows("people", "lookalikes") == [{"name": "Ana", "other": "Eva", "marked": False}]
    site.ok("people", "lookalikes", "--mark", "Eva", "Ana")
    assert [row["lookalike"] for row in site.rows("people", "list")] == [True, False, True]


def test_a_curled_apostrophe_names_the_same_person(site, tmp_path):
    site.ok("people", "add", "Ana O'Neil")
    (tmp_path / "staff.csv").write_text("name,suspended\nAna O\u2019Neil,yes\nBen D\u2019Arcy,no\n")
    site.ok("people", "import", tmp_path / "staff.csv")
    site.ok("people", "remove", "Ben D'Arcy", "--yes")
    assert [(row["name"], row["suspended"]) for row in site.rows("people", "list")] == [("Ana O'Neil", True)]


def test_leavers_can_be_listed(site):
    site.ok("people", "add", "Ana", "--until", "yesterday")
    site.ok("people", "add", "Ben", "--until", "today")
    assert [row["name"] for row in site.rows("people", "list", "--left")] == ["Ana"]
