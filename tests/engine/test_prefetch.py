import itertools
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skinseg_cli.engine.prefetch import Prefetcher
from tests.batch.engine_support import engine_threads, wait_until


@given(st.lists(st.integers() | st.none()))
def test_a_chain_of_threads_keeps_the_order(items):
    with Prefetcher((item for item in items), "a") as first, Prefetcher((item for item in first), "b") as second:
        assert list(second) == items


def test_an_error_arrives_after_the_items_before_it():
    def failing():
        yield from (1, 2)
        raise KeyError("lost")

    taken = []
    with Prefetcher(failing(), "a") as ahead, pytest.raises(KeyError, match="lost"):
        taken.extend(ahead)
    assert taken == [1, 2]


@given(st.integers(0, 20))
def test_stopping_early_closes_an_endless_generator_that_ran_only_a_little_ahead(count):
    made, closed_in = [], []

    def endless():
        try:
            for number in itertools.count():
                made.append(number)
                yield number
        finally:
            closed_in.append(threading.current_thread().name)

    with Prefetcher(endless(), "a") as ahead:
        assert list(itertools.islice(ahead, count)) == list(range(count))
    assert closed_in == ["skinseg-a"]
    assert len(made) <= count + 5
    assert not engine_threads()


def test_a_stuck_read_holds_up_neither_closing_nor_the_next_stage():
    release = threading.Event()

    def stuck():
        release.wait()
        yield 1

    with Prefetcher(stuck(), "a", patience=0.01) as first, Prefetcher((item for item in first), "b"):
        first.stop()
    assert [thread.name for thread in engine_threads()] == ["skinseg-a"]
    release.set()
    wait_until(lambda: not engine_threads())
