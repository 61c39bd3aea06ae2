"""A pytest plugin that leaves only the tests that use a GPU: pytest -p only_gpu."""


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if "has_gpu" in item.fixturenames]
