"""The sources of hypotheses, one file for each. Proposing decides nothing."""
