from zero_hub.api import Caller
from zero_hub.cli.catalog import Catalog


def test_every_service_that_a_command_names_is_wired(hub):
    def check(services):
        own = [entry for entry in services[Catalog].entries(local=False) if entry.plugin is None]
        kinds = {kind for entry in own for kind in entry.parser.services.values()}
        return [isinstance(services[kind], kind) for kind in kinds if not issubclass(kind, Caller)]

    assert set(hub.inside(check)) == {True}
