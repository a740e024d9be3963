from tests.support.builders import rent, sale


class StorageContract:
    """What every storage must do. A subclass supplies the `storage` fixture."""

    def test_starts_empty(self, storage):
        assert storage.entries() == []

    def test_keeps_the_order_of_arrival(self, storage):
        storage.append(sale())
        storage.append(rent())
        assert storage.entries() == [sale(), rent()]

    def test_keeps_the_whole_memo(self, storage):
        storage.append(sale(memo="Café order\nsecond line"))
        assert storage.entries()[0].memo == "Café order\nsecond line"

    def test_hands_out_a_copy(self, storage):
        storage.append(sale())
        storage.entries().clear()
        assert len(storage.entries()) == 1
