"""Cutting a call off, as a crash would."""

from zero_hub.store.database import Store


def without_receipts(hub, *call):
    """Cut a call off where a crash does most harm: when the hub is to store its result."""
    trap = (
        "CREATE TRIGGER trap BEFORE INSERT ON receipts WHEN json_extract(NEW.data, '$.result') "
        "IS NOT NULL BEGIN SELECT RAISE(ABORT, 'full'); END"
    )
    hub.inside(lambda services: services[Store].execute(trap))
    assert hub.zero(*call).code == 1
    hub.inside(lambda services: services[Store].execute("DROP TRIGGER trap"))
