from tests.sync.conftest import _no_proxy, bare, desktop, joined, laptop, remote  # noqa: F401
