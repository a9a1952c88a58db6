"""The card on show in the inbox: the ask, and a block for each way to answer it."""

from functools import partial

from zero_hub.window.board import Board
from zero_hub.window.keymap import Keymap
from zero_hub.window.model import Ask
from zero_hub.window.pages.answer_choices import Form, choices
from zero_hub.window.render import cards, empty_states
from zero_hub.window.widgets.blocks import Block, fixed

_GONE = "This ask has left the inbox: it expired, was withdrawn or was answered."


def card_face(
    ask: Ask, form: Form | None, board: Board, keymap: Keymap, *, armed: bool
) -> list[Block]:
    if ask.id not in board.asks:
        return [
            fixed("gone", empty_states.advice(ask.question, _GONE, (keymap.label("down"), "Next")))
        ]
    shown = partial(cards.card, ask, board.asker(ask), cards.time_left(ask, board.now()))
    blocks = [Block(f"card {ask.id}", shown, selectable=False)]
    if form:
        asked = cards.part_question(form.part.question, len(form.given) + 1, len(form.parts))
        blocks.append(fixed("part", asked))
    for way in choices(ask, form):
        drawn = partial(cards.choice, way.key(keymap), way.label, way.recommended, armed)
        blocks.append(Block(way.name, drawn))
    return blocks
