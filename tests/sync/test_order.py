from hypothesis import given
from hypothesis import strategies as st

from lineage_assets.sync.order import levels

KEYS = "abcdef"


def reach(after, key):
    found, waiting = {key}, [key]
    while waiting:
        new = set(after[waiting.pop()]) - found
        found |= new
        waiting += new
    return found


@given(st.fixed_dictionaries({key: st.lists(st.sampled_from(KEYS), max_size=3) for key in KEYS}))
def test_groups_are_the_cycles_and_come_after_what_they_need(after):
    done = set()
    for level in levels(after):
        for group in level:
            assert set(group) == {key for key in reach(after, group[0]) if group[0] in reach(after, key)}
            assert reach(after, group[0]) <= done | set(group)
        done.update(*level)
    assert done == set(KEYS)


def test_a_long_chain_needs_no_recursion():
    assert len(levels({f"{n:05}": [f"{n + 1:05}"] if n < 4999 else [] for n in range(5000)})) == 5000
