"""Points the real agent CLIs at a scripted model: a scratch HOME, a dummy key, no telemetry."""

import contextlib
import json
import subprocess

from tests.support import tools

NAMES = ("claude", "codex", "opencode")

_CODEX = """\
{model}
model_provider = "mock"
check_for_update_on_startup = false
web_search = "disabled"
[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "MOCK_KEY"
request_max_retries = 0
stream_max_retries = 1
# The sandbox leaves an empty .git in each folder that it may write, and /tmp is not ours.
[sandbox_workspace_write]
exclude_slash_tmp = true
[analytics]
enabled = false
[feedback]
enabled = false
[features]
plugins = false
remote_plugin = false
apps = false
api_key_model_discovery = false
"""

_GEMINI = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "model": {"name": "gemini-2.5-flash"},
    "telemetry": {"enabled": False},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False, "maxAttempts": 1},
    "tools": {"useRipgrep": False},
}


def path(name):
    """The pinned CLI. For Codex it is the binary itself, since npm's wrapper needs Node."""
    if name == "codex":
        tools.program(name)
        return str(next(tools.package("@openai").glob("codex-*/vendor/*/*/codex")))
    return tools.program(name)


def oldest(name):
    """The lowest version of a CLI that Zero runs."""
    package, binary = {
        "claude": ("claude-code-oldest", "bin/claude.exe"),
        "codex": ("codex-oldest", "node_modules/@openai/codex-*/vendor/*/*/codex"),
        "opencode": ("opencode-oldest", "bin/opencode.exe"),
    }[name]
    return str(next(tools.package(package).glob(binary)))


def environment(name, home, url, **options):
    """The whole environment for running a CLI without a hub."""
    (home / "tmp").mkdir(parents=True, exist_ok=True)
    base = {"PATH": tools.SEARCHED, "HOME": str(home), "TMPDIR": str(home / "tmp")}
    return {**base, "LANG": "C.UTF-8", **set_up(name, home, url, **options)}


@contextlib.contextmanager
def other_codex(home, url, method, params):
    """The person's own Codex, open for the block. Gives its answer to one request."""
    hello = {"clientInfo": {"name": "test", "version": "1"}}
    argv, env = [path("codex"), "app-server"], environment("codex", home, url)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(argv, cwd=home, env=env, **pipes) as codex:
        for key, (name, given) in enumerate([("initialize", hello), (method, params)]):
            request = {"id": key, "method": name, "params": given}
            print(json.dumps(request), file=codex.stdin, flush=True)
            reply = next(m for m in map(json.loads, codex.stdout) if m.get("id") == key)
        try:
            yield reply["result"]
        finally:
            codex.kill()


def set_up(name, home, url, *, allow=(), subscription=False, codex_model="mock-model"):
    """Write a CLI's settings under `home`, and give the variables that it needs.

    `allow` lists the person's own rules for Claude Code, such as `Bash(zero spawn *)`: a scripted
    model gives no verdicts for `auto`, so any call that no rule covers becomes an ask.
    `subscription` signs Claude Code in with a made-up token, which makes it report usage limits.
    `codex_model=None` leaves Codex its default model, which calls tools from JavaScript.
    """
    if name == "claude":
        _write(home / ".claude/settings.json", json.dumps({"permissions": {"allow": list(allow)}}))
        return {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "" if subscription else "dummy-key",
            **({"CLAUDE_CODE_OAUTH_TOKEN": "dummy-token"} if subscription else {}),
            "DISABLE_TELEMETRY": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
    if name == "codex":
        model = f'model = "{codex_model}"' if codex_model else ""
        _write(home / ".codex/config.toml", _CODEX.format(model=model, url=url))
        return {"MOCK_KEY": "dummy"}
    if name == "gemini":
        _write(home / ".gemini/settings.json", json.dumps(_GEMINI))
        return {
            "GEMINI_API_KEY": "dummy",
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_CLI_NO_RELAUNCH": "true",  # else it starts twice, to raise Node's heap limit
        }
    settings = home / ".config/opencode"
    _write(settings / "opencode.json", json.dumps(_opencode(url)))
    # As after a first start. Else each one tries an npm install, under a lock that may outlive it.
    installed = {"dependencies": {"@opencode-ai/plugin": "*"}}
    _write(settings / "package.json", json.dumps(installed))
    _write(settings / "package-lock.json", json.dumps({"packages": {"": installed}}))
    (settings / "node_modules").mkdir(exist_ok=True)
    off = "AUTOUPDATE MODELS_FETCH DEFAULT_PLUGINS LSP_DOWNLOAD CLAUDE_CODE EXTERNAL_SKILLS FFF"
    _write(catalogue := home / ".cache/no-models.json", "{}")
    return {
        **{f"OPENCODE_DISABLE_{each}": "1" for each in off.split()},
        "npm_config_offline": "true",
        # Half of a start goes on reading the catalogue of hosted models, which no test uses.
        "OPENCODE_MODELS_PATH": str(catalogue),
        # Optimising and collecting garbage cost a short run more than they save.
        "BUN_JSC_useDFGJIT": "0",
        "BUN_JSC_useGC": "0",
    }


def _opencode(url):
    model = {
        "tool_call": True,
        "attachment": True,
        "reasoning": True,
        "temperature": True,
        "modalities": {"input": ["text", "image"], "output": ["text"]},
        "limit": {"context": 100_000, "output": 4000},
        "cost": {"input": 1, "output": 2},
        "variants": {level: {"reasoningEffort": level} for level in ("low", "high")},
    }
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "name": "Mock",
        "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
        "models": {name: {"name": name.upper(), **model} for name in ("m1", "m2")},
    }
    return {
        "autoupdate": False,
        "share": "disabled",
        "snapshot": False,  # its undo history, which runs git several times for each step
        "model": "mock/m1",
        "small_model": "mock/m1",
        "enabled_providers": ["mock"],
        "provider": {"mock": provider},
    }


def _write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
