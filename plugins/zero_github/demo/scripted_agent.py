"""The demo's agent: a script in place of a model. It is run once for each turn."""

import re
import subprocess
import sys
from pathlib import Path


def answer(prompt: str) -> str:
    if "was merged" in prompt:
        return "It is merged, so my work is done.\n[zero: done]"
    comments = re.findall(r"\[(e_\d+)\]\n> \S+ commented on ", prompt)
    for event in comments:
        subprocess.run(["zero", "reply", event, "Done."], check=True, capture_output=True)
    if comments and Path("may-ask").exists():
        return f"I answered {len(comments)} comments with `zero reply`.\n{_ask()}"
    if "answer to ask" in prompt:
        if "):\nYes." not in prompt:
            return "Then it stays open. That ends the demo: `ctrl+q` leaves it.\n[zero: waiting]"
        Path("go-ahead").touch()
        return "Good. I will wait for bob to merge it.\n[zero: waiting]"
    if "[zero]" not in prompt:
        return "I am only a script, so I cannot do that. A real agent would."
    if comments:
        return f"I answered {len(comments)} comments with `zero reply`.\n[zero: waiting]"
    return "Nothing to do yet. I will wait for the checks and a review.\n[zero: waiting]"


def _ask() -> str:
    ask = ["zero", "approve", "Tell bob that it is ready to merge?", "--async"]
    body = ["--body", "Both of his comments are answered."]
    asked = subprocess.run([*ask, *body], check=True, capture_output=True, text=True)
    return f"[zero: asked {asked.stdout.strip()}]"


def main() -> None:
    prompt = sys.stdin.read()
    Path("next.txt").write_text(prompt)
    Path("next.txt").rename(f"turn-{len(list(Path().glob('turn-*.txt'))) + 1:03}.txt")
    print(answer(prompt))


if __name__ == "__main__":
    main()
