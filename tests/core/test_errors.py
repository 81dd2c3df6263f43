import pytest
from pydantic import TypeAdapter

from qtrigger.core.errors import InputError, reading


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        (None, r"^a\.json: cannot be read; ports\.1: Input should be a valid integer\.$"),
        ("a run", r"^a\.json: cannot be read as a run; .* \(ports\.1: Input should be a valid integer\)\.$"),
    ],
)
def test_a_stored_file_is_named_with_its_bad_field(kind, message):
    with pytest.raises(InputError, match=message), reading("a.json", kind):
        TypeAdapter(dict[str, list[int]]).validate_json('{"ports": [1, null]}')


@pytest.mark.parametrize(("kind", "message"), [(None, r"^a: cannot be read; too new\.$"), ("HDF5", r"^too new\.$")])
def test_an_input_error_gets_the_name_only_without_a_kind(kind, message):
    with pytest.raises(InputError, match=message), reading("a", kind):
        raise InputError("too new.")
