"""Pure functions from what the hub reports to what is shown. None of them reads markup."""
