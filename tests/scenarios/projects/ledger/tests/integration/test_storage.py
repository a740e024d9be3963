import pytest

from ledger.storage.jsonl import JsonlStorage
from ledger.storage.memory import MemoryStorage
from tests.support.builders import sale
from tests.support.contracts import StorageContract


class TestMemory(StorageContract):
    @pytest.fixture
    def storage(self):
        return MemoryStorage()


class TestJsonl(StorageContract):
    @pytest.fixture
    def storage(self, tmp_path):
        return JsonlStorage(tmp_path / "book.jsonl")

    def test_survives_reopening(self, storage, tmp_path):
        storage.append(sale())
        assert JsonlStorage(tmp_path / "book.jsonl").entries() == [sale()]
