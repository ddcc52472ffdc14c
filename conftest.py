# pytest takes plugins only from the rootdir's conftest. The harness's own tests need this one.
pytest_plugins = ["pytester"]
