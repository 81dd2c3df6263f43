import time

from qtrigger.core.parallel import core_count, ordered_map


def test_the_map_keeps_order_and_waits_for_a_slow_reader():
    started = []
    for read, result in enumerate(ordered_map(lambda item: started.append(item) or item, range(50))):
        time.sleep(0.001)
        assert result == read and len(started) <= read + 1 + core_count()
