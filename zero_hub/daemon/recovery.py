"""Tidies up after the last hub, which may have been killed at any point."""

from dataclasses import dataclass

from zero_hub.agents.processes import ProcessGroups
from zero_hub.daemon.relocation import Relocation
from zero_hub.follows.print_follows import PrintFollows
from zero_hub.mailbox.ask_answers import AskAnswers
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import Fate
from zero_hub.operations.approved_commands import ApprovedCommands
from zero_hub.operations.pause import Pauser
from zero_hub.transcripts.transcript import Transcript
from zero_hub.workspaces.worktree_maker import WorktreeMaker


@dataclass
class Recovery:
    runs: ProcessGroups
    transcript: Transcript
    mailbox: Mailbox
    answers: AskAnswers
    approved: ApprovedCommands
    print_follows: PrintFollows
    maker: WorktreeMaker
    relocation: Relocation
    pauser: Pauser

    async def run(self) -> None:
        """End the last hub's orphans. Its cut turns are still frozen, and so go again."""
        self.pauser.recover()
        self.tell_of_lost_work()
        for task in {run.task for run in self.runs.all() if run.task}:
            self.transcript.agent_gone(task)
            if self.mailbox.with_fate(task, Fate.FROZEN):
                self.transcript.note_unseen(task)
        await self.runs.end(*self.runs)
        self.answers.drop_prompts()
        self.approved.recover()
        self.print_follows.recover()
        await self.relocation.run()
        await self.maker.recover()

    def tell_of_lost_work(self) -> None:
        for run in self.runs.all():
            if run.unfinished and run.task:
                self.answers.tell_of_lost_work(run.task, "The hub stopped")
