"""Git: a repository's files at a revision, who changed them last, and who owns them."""
