"""Questions to the person. They only ask; `work` does."""
