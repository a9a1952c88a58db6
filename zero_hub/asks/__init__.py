"""The inbox: cards for the person, and their answers."""
