from tests.store.samples import location, store

__all__ = ["location", "store"]
