"""What decides: one path through the hypotheses, how sure it is, and the results. Also the published method."""
