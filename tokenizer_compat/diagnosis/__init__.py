"""Finds, explains and repairs what is wrong with a checkpoint, or with how stock loads it."""
