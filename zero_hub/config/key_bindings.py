"""What the window's keys do: each action's name under `window.keys`, its default and its help."""

import re

ACTIONS: dict[str, dict[str, tuple[str, str]]] = {
    "Anywhere": {
        "new_task": ("ctrl+n", "Start a task"),
        "switch_task": ("ctrl+s", "Switch task"),
        "switch_computer": ("ctrl+o, f8", "Switch computer"),
        "next_urgent": ("ctrl+g", "Go to the next task that needs you"),
        "next_pane": ("tab", "Next pane"),
        "previous_pane": ("shift+tab", "Previous pane"),
        "inbox": ("f2", "Inbox"),
        "tasks": ("f3", "Tasks"),
        "following": ("f5", "Following"),
        "integrations": ("f6", "Integrations"),
        "settings": ("f7, super+comma", "Settings"),
        "summary": ("f12", "Summary: what happened, and what needs you"),
        "next_page": ("]", "Next page"),
        "previous_page": ("[", "Previous page"),
        "resume": ("ctrl+r", "Resume the task, or start a stopped hub"),
        "help": ("f1, ?", "These keys"),
        "cancel": ("ctrl+c", "Interrupt the turn, else quit"),
        "quit": ("ctrl+q, q", "Quit; the tasks go on"),
    },
    "Lists": {
        "up": ("up, k", "Up"),
        "down": ("down, j", "Down"),
        "page_up": ("pageup", "A page up"),
        "page_down": ("pagedown", "A page down"),
        "first": ("home, g", "To the top"),
        "last": ("end, G", "To the bottom"),
        "open": ("enter", "Open, fold or unfold"),
        "back": ("escape", "Back"),
        "yank": ("c", "Copy the message or code"),
        "edit": ("e", "Edit the queued message, setting or file"),
        "remove": ("d, delete", "Delete, unfollow or reset"),
    },
    "Inbox": {
        "yes": ("y", "Yes"),
        "no": ("n", "No"),
        "always": ("a", "Yes, and allow the same again"),
        "own_words": ("o", "Answer in your own words"),
        "message": ("m", "Write to the agent"),
        "go_to_task": ("t", "Open the task"),
    },
    "Tasks": {
        "close_task": ("ctrl+w, delete", "Close the task (outside the composer)"),
        "changes": ("ctrl+l", "Look at the task's changes"),
        "details": ("ctrl+t", "Show or hide the details"),
        "move_up": ("shift+up, K", "Move a queued message up"),
        "move_down": ("shift+down, J", "Move a queued message down"),
    },
    "Changes": {
        "next_file": ("n", "Next file"),
        "previous_file": ("p", "Previous file"),
        "next_hunk": ("}", "Next hunk"),
        "previous_hunk": ("{", "Previous hunk"),
        "select_lines": ("v", "Begin or drop a range of lines"),
        "send_comments": ("S", "Send the comments as one message"),
        "open_pull": ("o", "Open the pull request"),
        "open_shell": ("!", "Open a shell in the task's folder"),
        "reload": ("r", "Read the changes again"),
    },
    "Other pages": {
        "release": ("r", "Release a held event"),
    },
    "Composer": {
        "send": ("enter", "Send"),
        "newline": ("ctrl+j, shift+enter", "New line"),
        "complete": ("tab", "Complete a /command or @profile"),
        "select_all": ("ctrl+a, super+a", "Select all"),
        "copy": ("ctrl+c, super+c", "Copy the selection"),
        "cut": ("ctrl+x, super+x", "Cut the selection"),
        "paste": ("ctrl+v, super+v", "Paste what was copied here"),
        "clear": ("ctrl+u", "Clear"),
        "undo": ("ctrl+z, super+z", "Undo"),
        "redo": ("ctrl+y, ctrl+shift+z, super+shift+z", "Redo"),
        "browse_files": ("", "Browse for a file to attach"),
    },
}

DEFAULTS = {name: keys for group in ACTIONS.values() for name, (keys, _) in group.items()}
_KEY = (
    r"((ctrl|alt|shift|super)\+)*(\S|f[1-9]|f1\d|f2[0-4]|up|down|left|right|home|end|pageup"
    r"|pagedown|enter|escape|tab|space|comma|backspace|delete|insert)"
)


def chords(keys: str) -> list[str]:
    """The keys in a setting such as `ctrl+s, F9`. Only a letter alone has a case."""
    typed = [key.strip() for key in keys.split(",")]
    return [key if len(key) == 1 else key.lower() for key in typed if key]


def check(action: str, keys: str) -> None:
    for key in chords(keys):
        if not re.fullmatch(_KEY, key):
            raise ValueError(f"`keys.{action}` has `{key}`, which is not a key like ctrl+s or f9")
