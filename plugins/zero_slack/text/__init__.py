"""Between Slack's markup and blocks, and plain text or Markdown."""
