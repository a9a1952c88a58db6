"""What `ForgeSource` does with a `Forge`: the order of a read, pacing, trust and writes."""
