"""The inbox's selected card: the ask, and a block for each way to answer it."""

from functools import partial

from zero_hub.window.board import BoardState
from zero_hub.window.keymap import Keymap
from zero_hub.window.model import AskData
from zero_hub.window.pages.answer_choices import QuestionForm, choices
from zero_hub.window.render import cards, empty_states
from zero_hub.window.widgets.blocks import ListBlock, fixed

_GONE = "This ask has left the inbox: it expired, was withdrawn or was answered."


def card_blocks(
    ask: AskData, form: QuestionForm | None, board: BoardState, keymap: Keymap, *, armed: bool
) -> list[ListBlock]:
    if ask.id not in board.asks:
        return [
            fixed("gone", empty_states.advice(ask.question, _GONE, (keymap.label("down"), "Next")))
        ]
    shown = partial(cards.card, ask, board.asker(ask), cards.time_left(ask, board.now()))
    blocks = [ListBlock(f"card {ask.id}", shown, selectable=False)]
    if form:
        asked = cards.part_question(form.part.question, len(form.given) + 1, len(form.parts))
        blocks.append(fixed("part", asked))
    for way in choices(ask, form):
        drawn = partial(cards.choice, way.key(keymap), way.label, way.recommended, armed)
        blocks.append(ListBlock(way.name, drawn))
    return blocks
