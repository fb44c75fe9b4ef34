import os
import pwd
import sqlite3
from contextlib import closing

import pytest
from installer import database_users
from installer.system import InstallError

from facelatch.errors import Problem
from facelatch.home import Home


@pytest.fixture
def database(tmp_path, monkeypatch):
    monkeypatch.setattr(database_users, "PATIENCE_S", 0)
    return tmp_path / "facelatch.db"


def test_an_upgrade_waits_for_whoever_has_the_database_open(database):
    with closing(sqlite3.connect(database)), pytest.raises(InstallError, match=f"process {os.getpid()} of"):
        database_users.require_none(database)
    database_users.require_none(database)


def test_the_services_do_not_count(database, monkeypatch):
    monkeypatch.setattr(database_users, "ACCOUNT", pwd.getpwuid(os.geteuid()).pw_name)
    with closing(sqlite3.connect(database)):
        database_users.require_none(database)


def test_not_even_root_may_begin_during_an_upgrade(tmp_path, monkeypatch):
    home = Home(tmp_path / "etc", tmp_path, tmp_path / "run")
    tmp_path.chmod(0o2700)
    home.check_not_upgrading()
    monkeypatch.setattr(os, "geteuid", lambda: tmp_path.stat().st_uid + 1)
    with pytest.raises(Problem, match="an upgrade is under way"):
        home.check_not_upgrading()
    tmp_path.chmod(0o2770)
    home.check_not_upgrading()
