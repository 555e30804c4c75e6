"""What is found before anything is decided: the witness's masks, rival poses, and where each leads."""
