"""What was said in each conversation, and the files that go with it."""
