import json

from zero_hub.store.database import Store


def test_long_messages_are_spread_over_turns_in_order(hub):
    task = hub.spawn()
    hub.ok("pause", task)
    sizes = {"a": 900_000, "b": 90_000, "c": 90_000, "d": 90_000, "e": 1}
    for letter, size in sizes.items():
        hub.ok("send", task, letter * size)
    hub.ok("unpause", task)
    hub.ok("wait", task)
    turns = [turn.text.split("\n\n") for turn in hub.agent.turns(task)[1:]]
    assert [[(text[0], len(text)) for text in turn] for turn in turns] == [
        [(letter, sizes[letter]) for letter in letters] for letters in ("a", "bc", "de")
    ]


def test_a_table_with_long_cells_is_stored_whole_at_about_its_own_size(hub):
    task = hub.spawn()
    rows = [["x" * 2000] * 20, *[["y"] * 20] * 990]
    given = json.dumps({"title": "T", "columns": list("abcdefghijklmnopqrst"), "rows": rows})
    hub.ok("table", stdin=given, task=task)
    query = "SELECT text, data FROM transcript WHERE kind = 'table'"
    text, data = hub.inside(lambda services: services[Store].execute(query).fetchone())
    assert json.loads(data)["rows"] == rows
    assert len(text) + len(data) < 2 * len(given)
