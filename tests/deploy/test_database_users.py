import os
import pwd
import sqlite3
from contextlib import closing

import pytest
from installer import database_users
from installer.system import InstallError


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
