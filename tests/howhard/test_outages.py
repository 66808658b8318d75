import pytest
from django.db import DatabaseError, connection, transaction

from howhard.jobs.outages import is_disk_full


@pytest.mark.skipif(connection.vendor != "postgresql", reason="needs PostgreSQL")
@pytest.mark.parametrize(("condition", "expected"), [("disk_full", True), ("out_of_memory", False)])
def test_postgresql_reports_a_full_disk_through_either_driver(db, condition, expected):
    with pytest.raises(DatabaseError) as caught, transaction.atomic():
        connection.cursor().execute(f"DO $$ BEGIN RAISE {condition}; END $$")
    assert is_disk_full(caught.value) == expected
