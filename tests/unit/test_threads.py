"""On Spark, dbt fits the uplift and propensity models in overlapping threads."""

import scipy.linalg  # noqa: F401  (It loads BLAS.)
from threadpoolctl import threadpool_info, threadpool_limits

from persuadable.threads import limit_blas_threads


def get_thread_counts():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_the_limit_holds_until_the_last_caller_exits():
    first, second = limit_blas_threads(), limit_blas_threads()
    with threadpool_limits(2, "blas"):
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert get_thread_counts() == {1}
        assert get_thread_counts() == {2}
