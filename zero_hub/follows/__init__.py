"""From a source's reads to the mailboxes of the tasks that follow it."""
