import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture
def journal(tmp_path):
    return tmp_path / "run.db"


@pytest.fixture
def read(tmp_path):
    """Reads text or bytes as a table's file."""
    from metaheur_problems.tables.reader import read_table

    def read(content, target="class", categories=(), **reading):
        path = tmp_path / "table [1]*.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, target, categories=categories, **reading)

    return read
