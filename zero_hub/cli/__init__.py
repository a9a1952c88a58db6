"""From a command's declaration to its parser, help and output."""
