pytest_plugins = ["tests.stores.fixtures"]
