"""Where `zero plugin install` puts packages.

They live in the home, not in Zero Hub's own environment, so that they work the same under pip,
pipx and uv, and outlast an upgrade.
"""

import glob
import site
import sys

from zero_hub.relay.home import Home


def packages_folder(home: Home) -> str:
    return f"{home.data}/packages"


def import_folders(prefix: str) -> list[str]:
    """Where the modules are under a prefix that pip has installed into. `prefix` is a pattern."""
    return sorted(
        found
        for lib in ("lib*", "local/lib*")
        for found in glob.glob(f"{prefix}/{lib}/python*/*-packages")
    )


def add_to_path(home: Home) -> None:
    """Append the packages to `sys.path`, so that they never hide the hub's own."""
    for folder in import_folders(f"{glob.escape(packages_folder(home))}/*"):
        if folder not in sys.path:
            site.addsitedir(folder)  # It reads the `.pth` file that an editable install leaves.
