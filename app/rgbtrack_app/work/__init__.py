"""What the window does, apart from any asking, on top of the workspace."""
