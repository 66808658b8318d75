import signal
import subprocess
import sys

import pytest

from tests.support.server import own_environment

pytestmark = pytest.mark.database_free
KILLED_AT_THE_RECORD = """
import os, sys
from django.db.migrations.executor import MigrationExecutor
from howhard.cli import main

record = MigrationExecutor.record_migration
MigrationExecutor.record_migration = lambda self, migration: (
    os.kill(os.getpid(), 9) if str(migration) == "auth.0001_initial" else record(self, migration)
)
main()
"""


def test_the_next_start_finishes_a_migration_that_was_killed(tmp_path):
    """That migration has deferred SQL, so Django records it only after its own transaction."""
    command, options = ["shell", "-v0", "-c", "print(Study.objects.count())"], {"env": own_environment(tmp_path)}
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_THE_RECORD, *command], **options)
    assert killed.returncode == -signal.SIGKILL
    assert subprocess.check_output([sys.executable, "-m", "howhard", *command], **options) == b"0\n"
