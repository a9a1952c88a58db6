"""Starting tasks, writing to them and looking at them."""
