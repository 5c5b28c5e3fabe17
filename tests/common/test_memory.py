import pyarrow as pa
import pytest

from eyespy.common.memory import one_allocator, release_memory


def test_the_callers_allocator_is_back_after_a_fault_and_tables_outlive_the_change():
    before = pa.default_memory_pool().backend_name
    with pytest.raises(ZeroDivisionError), one_allocator():
        assert pa.default_memory_pool().backend_name == "system"
        numbers = pa.array(range(100_000))
        raise ZeroDivisionError
    release_memory()
    assert pa.default_memory_pool().backend_name == before
    assert numbers.to_pylist() == [*range(100_000)]
