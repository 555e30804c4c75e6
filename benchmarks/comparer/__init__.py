"""Trains the comparer on made-up objects in made-up pictures."""
