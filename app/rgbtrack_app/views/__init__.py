"""What the window shows: one file for each panel."""
