import msgspec
import pytest

from zero_hub.store.database import Store
from zero_hub.store.records import Records


class Thing(msgspec.Struct, frozen=True):
    value: int


def test_memory_and_disk_agree_after_a_commit_and_after_a_rollback(tmp_path):
    store, told = Store(tmp_path / "hub.db"), []
    things = Records(store, "tasks", Thing, lambda: told.append(dict(things)))
    with store.transaction():
        things.put("a", Thing(1))
        things.put("b", Thing(2))

    def change_then_fail():
        with store.transaction():
            things.update("a", value=3)
            things.update("a", value=4)
            things.remove("b")
            things.put("c", Thing(5))
            raise LookupError

    with pytest.raises(LookupError):
        change_then_fail()
    store.close()
    want = {"a": Thing(1), "b": Thing(2)}
    assert dict(things) == dict(Records(Store(tmp_path / "hub.db"), "tasks", Thing)) == want
    assert told == [want]
