import os
from pathlib import Path

import pytest

# OpenMP's threads spin while they wait, which stalls two test processes on two cores.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("UPLIFT_TEST_DATA"):
        pytest.skip("UPLIFT_TEST_DATA does not name a directory of the public data sets")
    return Path(os.environ["UPLIFT_TEST_DATA"]).resolve()
