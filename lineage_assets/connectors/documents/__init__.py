"""Runbooks, wiki pages and PDFs, read for the datasets that they name."""
