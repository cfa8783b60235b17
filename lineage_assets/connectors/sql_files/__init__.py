"""Folders of SQL files, in any order."""
