"""Reads the stored model versions, and builds the record of a new one. It writes nothing."""

import importlib.metadata
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from persuadable.config.campaigns import PROPENSITY_SCOPE
from persuadable.datetimes import get_utc_now
from persuadable.hashing import compute_fingerprint, to_json
from persuadable.records import parse_record
from persuadable.sql import quote_literal
from persuadable.store.state import FORMAT_VERSION
from persuadable.warehouse.protocol import Query, Warehouse

LIBRARIES = ("persuadable", "lightgbm", "scikit-learn", "scipy", "numpy", "duckdb")


@dataclass(frozen=True)
class ModelVersion:
    """A row of the `models` state table. The fields from `data` onward are JSON."""

    format_version: int
    dataset: str
    created_at: datetime
    kind: str
    version_number: int
    as_of: datetime | None
    model_version: str
    data_fingerprint: str
    data: str
    recipe: str
    libraries: str
    evaluation: str
    bins: str
    served_fit: str
    # The uplift model that was fitted without the test rows.
    evaluation_fit: str | None
    # A campaign's name, or "propensity".
    campaign: str

    def parse_evaluation[Record](self, section: str, record_type: type[Record]) -> list[Record]:
        return [parse_record(row, record_type) for row in json.loads(self.evaluation)[section]]


def serialize_evaluation(sections: Mapping[str, Iterable[Any]]) -> str:
    """Each section is a list of flat records. A field that is None is omitted."""
    return to_json(
        {
            section: [{k: v for k, v in vars(row).items() if v is not None} for row in records]
            for section, records in sections.items()
        }
    )


@dataclass(frozen=True)
class VersionSummary:
    """A `ModelVersion` without its large columns."""

    campaign: str
    model_version: str
    version_number: int
    recipe: str
    data_fingerprint: str


@dataclass(frozen=True)
class _Release:
    release_number: int
    created_at: datetime
    uplift_version: str | None
    propensity_version: str | None


@dataclass(frozen=True)
class ModelRegistry:
    """One data set's versions for one campaign. The queries hold the rows of every data set."""

    warehouse: Warehouse
    models_query: Query
    releases_query: Query
    dataset: str
    # A campaign's name, or "propensity".
    campaign: str

    @property
    def kind(self) -> str:
        return PROPENSITY_SCOPE if self.campaign == PROPENSITY_SCOPE else "uplift"

    def _read_records[Record](
        self, query: Query, record_type: type[Record], **filters: str
    ) -> list[Record]:
        condition = " and ".join(
            f"{column} = {quote_literal(value)}"
            for column, value in {"dataset": self.dataset, **filters}.items()
        )
        sql = f"select * from ({self.warehouse.to_sql(query)}) where {condition}"
        return self.warehouse.read_records(sql, record_type)

    @cached_property
    def summaries(self) -> list[VersionSummary]:
        """The data set's versions of every campaign, oldest first."""
        summaries = self._read_records(self.models_query, VersionSummary)
        return sorted(summaries, key=lambda summary: (summary.version_number, summary.campaign))

    def load_version(self, model_version: str) -> ModelVersion:
        (version,) = self._read_records(
            self.models_query, ModelVersion, model_version=model_version
        )
        return version

    @cached_property
    def live_version(self) -> ModelVersion | None:
        """The model of the latest release. A version that the gate blocked is never live."""
        releases = self._read_records(self.releases_query, _Release, campaign=self.campaign)
        if not releases:
            return None
        latest = max(releases, key=lambda release: (release.release_number, release.created_at))
        model_version = getattr(latest, f"{self.kind}_version")
        return self.load_version(model_version) if model_version else None

    def find_version(self, recipe: str, data_fingerprint: str) -> ModelVersion | None:
        """The newest version that was trained with `recipe` on the same data."""
        key = (self.campaign, recipe, data_fingerprint)
        for summary in reversed(self.summaries):
            if (summary.campaign, summary.recipe, summary.data_fingerprint) == key:
                return self.load_version(summary.model_version)
        return None

    def create_version(
        self,
        *,
        as_of: datetime | None,
        recipe: str,
        data_fingerprint: str,
        data: str,
        evaluation: str,
        bins: str,
        served_fit: str,
        evaluation_fit: str | None = None,
    ) -> ModelVersion:
        """The next version, which the caller must store."""
        version_number = 1 + sum(summary.campaign == self.campaign for summary in self.summaries)
        suffix = compute_fingerprint(self.dataset, self.campaign, recipe, data_fingerprint)[:6]
        return ModelVersion(
            format_version=FORMAT_VERSION,
            dataset=self.dataset,
            created_at=get_utc_now(),
            kind=self.kind,
            version_number=version_number,
            as_of=as_of,
            model_version=f"{self.kind}-{version_number}-{suffix}",
            data_fingerprint=data_fingerprint,
            data=data,
            recipe=recipe,
            libraries=to_json({name: importlib.metadata.version(name) for name in LIBRARIES}),
            evaluation=evaluation,
            bins=bins,
            served_fit=served_fit,
            evaluation_fit=evaluation_fit,
            campaign=self.campaign,
        )
