"""Targets that list things for rules: a search, and a branch whose checks may turn red."""
