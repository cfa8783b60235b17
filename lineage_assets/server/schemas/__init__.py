"""The answers' shapes, for the OpenAPI document. No answer is built from these; the tests hold them to it."""
