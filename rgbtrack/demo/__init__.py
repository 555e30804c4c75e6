"""Generated footage with known poses."""
