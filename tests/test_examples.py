"""An example shows its difference, however small that is and wherever it lies."""

from hypothesis import given
from hypothesis import strategies as st

from tokenizer_compat.pipeline import examples
from tokenizer_compat.pipeline.differences import Output, Tally

TOKENS = ["a", "a", "a|", "|a", "", " ", "\n", "\\n", "é", "e\u0301"]  # some look alike, alone or side by side
NAMERS = {"one": TOKENS.__getitem__, "other": TOKENS.__getitem__}
ROWS = st.lists(st.integers(0, len(TOKENS) - 1), max_size=4)


def shown(one, other):
    (difference,) = Tally().add(["line"], [one], [other]).examples
    return ["|".join(row) for row in examples.excerpts(examples.example(difference, NAMERS))]


@given(st.sampled_from([0, 5, 3000]), ROWS, ROWS, ROWS)
def test_rows_of_other_ids_differ_and_are_short(shared, one, other, tail):
    if one + tail != other + tail:
        first, second = shown(*(Output([0] * shared + row + tail, [], "", []) for row in (one, other)))
        assert first.replace("e\u0301", "é") != second.replace("e\u0301", "é")
        assert len(first) < 100
        assert first.isprintable()


def test_a_text_is_quoted_where_it_parts_and_spelled_out_if_it_looks_alike():
    def texts(one, other):
        return shown(Output([], [], one, []), Output([], [], other, []))

    assert texts("x" * 5000 + "č ", "x" * 5000 + "č") == [f"'...{'x' * 23}č '", f"'...{'x' * 23}č'"]
    assert texts("é", "e\u0301") == [r"'\xe9'", r"'e\u0301'"]


def test_ids_are_counted_apart_and_come_first():
    right = Output([0], [0], "a", [(0, 1)])
    found = [right._replace(offsets=[(0, 0)])] * 298 + [right._replace(text="b"), right._replace(ids=[1])]
    tally = Tally().add(["line"] * 300, found, [right] * 300)
    assert [each.aspect for each in tally.examples] == ["ids", "text", "offsets"]
    assert str(tally.count("lines")) == "ids differ on 1 of 300 lines (under 1%), decoded text on 1, offsets on 298"
