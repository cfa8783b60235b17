"""The files of a project's governance, and what follows from them."""
