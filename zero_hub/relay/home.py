"""Where a hub keeps its things, and how to reach its socket."""

import os

_LONGEST_SOCKET_PATH = 100  # macOS allows 104 bytes and Linux 108


class Home:
    """The paths under one `ZERO_HOME`."""

    def __init__(self, root: str) -> None:
        self.root = os.path.abspath(os.path.expanduser(root))
        self.config = self.root + "/config.yaml"
        self.run = self.root + "/run"
        self.socket = self.run + "/hub.sock"
        self.hub_lock = self.run + "/hub.lock"
        self.start_lock = self.run + "/start.lock"
        self.data = self.root + "/data"
        self.store = self.data + "/hub.db"
        self.install_suggested = self.data + "/install-suggested"
        self.pid_file = self.data + "/hub.pid"
        self.backups = self.root + "/backups"
        self.log = self.data + "/hub.log"

    @classmethod
    def of(cls, env: dict[str, str]) -> "Home":
        return cls(env.get("ZERO_HOME") or env.get("HOME", "~") + "/.zero")

    def create(self) -> None:
        os.makedirs(self.root, 0o700, exist_ok=True)
        for folder in (self.run, self.data):
            os.makedirs(folder, 0o700, exist_ok=True)
            os.chmod(folder, 0o700)


class SocketAddress:
    """Gives an address for the home's socket, through a temporary link if its path is too long."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._folder = ""

    def __enter__(self) -> str:
        if len(os.fsencode(self._home.socket)) <= _LONGEST_SOCKET_PATH:
            return self._home.socket
        folder = "/tmp/zero-" + os.urandom(8).hex()
        os.mkdir(folder, 0o700)
        os.symlink(self._home.run, folder + "/run")
        self._folder = folder
        return folder + "/run/hub.sock"

    def __exit__(self, *_: object) -> None:
        if self._folder:
            os.unlink(self._folder + "/run")
            os.rmdir(self._folder)
