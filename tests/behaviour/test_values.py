"""The format in which the probes write values."""

from itertools import pairwise

import pytest

from code_versions import OPAQUE, call, constructed, instance, listed, record
from depone.behaviour.rules import values


def test_equal_numbers_of_different_types_are_different_values():
    assert len({values.key_of(value) for value in (1, 1.0, True)}) == 3


@pytest.mark.parametrize(
    ("value", "encoded"),
    [
        (b"\xff", {"kind": "bytes", "text": "b'\\xff'", "data": "ÿ"}),
        ([1, (None,)], listed(1, listed(None, kind="tuple"))),
        ({"b", "a"}, listed("a", "b", kind="set")),
        ({1: [2]}, listed(listed(1, listed(2), kind="tuple"), kind="map")),
    ],
)
def test_a_literal_is_encoded_as_a_probe_would_write_it(value, encoded):
    assert values.encoded(value) == encoded


def test_only_what_can_be_built_from_its_parts_can_be_written_as_code():
    assert values.is_writable(call(1, constructed("Cart", listed("a"), rate=values.encoded(b""))))
    assert not values.is_writable(call(listed(instance("Cart"))))
    assert not values.is_writable(OPAQUE)


def test_parts_that_play_one_role_share_a_slot_and_the_fields_of_an_object_are_not_open():
    given = call(listed(1, 2), instance("Cart", n=3), pair=listed(4, 5, kind="tuple"), tax=constructed("Tax", 6, up=7))
    numbers = [found for found in values.open_parts(given, "") if isinstance(found[2], int)]
    assert numbers == [
        ((0, 0), "/0/*", 1),
        ((0, 1), "/0/*", 2),
        ((2, 0), "/pair/0", 4),
        ((2, 1), "/pair/1", 5),
        ((3, 0), "shop:Tax/0", 6),
        ((3, 1), "shop:Tax/up", 7),
    ]


def test_an_edit_gives_a_copy_in_which_only_one_part_differs():
    given = call(1, listed(2, 3), up=4)
    assert values.replaced(given, (1, 0), 9) == call(1, listed(9, 3), up=4)
    assert values.without_item(given, 1) == call(1, up=4)
    assert values.without_item(listed(1, 2, 3), 1) == listed(1, 3)
    assert given == call(1, listed(2, 3), up=4)


def test_a_new_positional_argument_goes_before_the_named_ones_and_any_other_item_at_the_end():
    assert values.with_item(call(1, up=2), "", 3) == call(1, 3, up=2)
    assert values.with_item(call(1, up=2), "down", 3) == call(1, up=2, down=3)
    assert values.with_item(record(a=1), "", 2) == record(**{"a": 1, "": 2})


def test_an_object_can_be_taken_as_it_was_made_or_found_or_by_its_name_alone():
    made = constructed("Cart", 1)
    found = instance("Cart", total=5, tax=instance("Tax"))
    noted = {**found, "items": [5, {**instance("Tax"), "made": constructed("Tax")}], "made": made}
    given = call(listed(noted), OPAQUE, record(a=2))
    assert values.as_constructed(given) == call(listed(made), OPAQUE, record(a=2))
    assert values.as_found(given) == call(listed(found), OPAQUE, record(a=2))
    assert values.without_fields(given) == call(listed({"kind": "opaque", "text": "<Cart>"}), OPAQUE, record(a=2))


@pytest.mark.parametrize(
    "easiest_first",
    [
        [0, 1, 9, 10, -10, 10**6, 10**400],
        ["", "a", "-", "ab", "a-", "--", "abc"],
        [listed(), listed(1), listed(1, 1), listed(1, 1, 1), instance("Cart")],
        [999_999, listed(1, 1), OPAQUE],
    ],
)
def test_a_value_that_is_easier_to_read_is_smaller(easiest_first):
    sizes = [values.size_of(value) for value in easiest_first]
    assert all(0 < smaller < larger for smaller, larger in pairwise(sizes))
