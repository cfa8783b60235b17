from tests.sync.current.conftest import shop

__all__ = ["shop"]
