"""The documentation site: a graph in, Markdown pages out."""
