"""Where dbt looks for the profile type `upliftspark`."""

from typing import Any

from dbt_common.exceptions import DbtRuntimeError


def __getattr__(name: str) -> Any:
    """Only a build on Spark asks for the plugin, so only it needs the extra."""
    if name != "Plugin":
        raise AttributeError(name)
    try:
        from persuadable.dbt_runtime.spark.adapter import Plugin
    except ModuleNotFoundError as absent:
        raise DbtRuntimeError(
            f"The spark target needs {absent.name}. Run `make install-spark`, or install "
            "Persuadable with its extra: pip install 'path/to/clone[spark]'"
        ) from None
    return Plugin
