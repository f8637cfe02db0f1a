"""Scores a DataFrame with the uplift model that a dbt build published."""

import os
import warnings
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from persuadable.errors import StateError
from persuadable.ingest.columns import ColumnSpec
from persuadable.ingest.frames import parse_frame
from persuadable.operations.output import STATE_DIRECTORY
from persuadable.store.backup import read_saved_model
from persuadable.text import format_names
from persuadable.uplift.model import UpliftModel
from persuadable.warehouse.duckdb import DuckDBWarehouse


@dataclass(frozen=True)
class PublishedModel:
    """The result of `load_model`."""

    model_version: str
    model: UpliftModel = field(repr=False)

    @property
    def arms_(self) -> list[str]:
        """The treated arms, in the order of the columns of `predict`."""
        return list(self.model.arms)

    @property
    def feature_names_in_(self) -> np.ndarray:
        return np.array(self.model.encoding.feature_names, object)

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """The calibrated uplift: a vector, or one column per value of `arms_` if it has several.

        `X` has a column for each of `feature_names_in_`. Its values are read as those of
        `uplift_customers` are, so an unreadable one is missing, with a warning.
        """
        if not isinstance(X, pd.DataFrame):
            raise TypeError(f"X must be a pandas DataFrame, but it is a {type(X).__name__}.")
        columns = [
            ColumnSpec(f.feature, f.column_name, f.feature, "label" if f.levels else "number")
            for f in self.model.encoding.features
        ]
        rows = parse_frame(X, columns)
        errors: pa.ChunkedArray = pc.coalesce(rows["unreadable"], rows["unreadable_feature"])
        if errors := errors.drop_null():
            warnings.warn(
                f"{len(errors):,} rows of X have a value that counts as missing: {errors[0]}.",
                stacklevel=2,
            )
        return self.model.predict_uplift(self.model.encoding.transform(rows))


def load_model(
    output_directory: str | os.PathLike[str] = "output", campaign: str | None = None
) -> PublishedModel:
    """Loads the model behind `uplift_scores` in `output_directory`, which is `uplift_output_dir`.

    `campaign` is needed if several have scores. It opens no warehouse, and changes no file.
    """
    directory = Path(output_directory).expanduser()
    if not (scores_path := directory / "uplift_scores.parquet").exists():
        raise StateError(
            f"{directory} has no uplift_scores.parquet. Give the output directory of a build that "
            "published a release."
        )
    warehouse = DuckDBWarehouse.open_in_memory()
    if "campaign" not in warehouse.list_columns(scores := warehouse.select_parquet(scores_path)):
        raise StateError(f"Persuadable 0.1.0 wrote {directory}. Run dbt build, which migrates it.")
    query = f"select distinct campaign, model_version from ({scores})"
    versions = dict(zip(*warehouse.read_arrow(query).to_pydict().values(), strict=True))
    if not versions:
        raise StateError(
            f"The release in {directory} has no uplift scores. The check model_quality says why."
        )
    if campaign is None and len(versions) == 1:
        (campaign,) = versions
    if campaign not in versions:
        raise ValueError(f"campaign is {campaign!r}. Choose from {format_names(sorted(versions))}.")
    version = read_saved_model(directory / STATE_DIRECTORY, versions[campaign])
    return PublishedModel(
        version.model_version, UpliftModel.model_validate_json(version.served_fit)
    )
