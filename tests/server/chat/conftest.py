import shutil

import pytest

from tests.server.chat.library import NOW, Talk, chat_in, fill


@pytest.fixture(scope="session")
def filled(tmp_path_factory):
    return fill(tmp_path_factory.mktemp("library"))


@pytest.fixture
def folder(filled, tmp_path):
    return shutil.copytree(filled, tmp_path / "library")


@pytest.fixture
def talk(folder):
    with chat_in(folder, clock=lambda: NOW) as chat:
        yield Talk(chat)
