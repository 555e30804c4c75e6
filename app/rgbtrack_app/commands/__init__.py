"""Everything that can be done: its menu, title, key, icon, and when it applies."""
