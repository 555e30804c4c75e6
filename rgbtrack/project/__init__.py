"""The document, its edits, and the runner that fills it with poses."""
