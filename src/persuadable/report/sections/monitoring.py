"""Feature drift, score drift and calibration over time."""

from persuadable.report import charts
from persuadable.report.charts import encode_category, encode_date, encode_number
from persuadable.report.data import Row, TableReader, read_rows
from persuadable.report.sections.base import MAX_FEATURES, Section, add_labels
from persuadable.sql import quote_literal


def _unpivot(rows: list[Row], series: dict[str, str]) -> list[Row]:
    """`series` maps each column to the label of its series."""
    return [
        row | {"series": label, "value": row[column]}
        for column, label in series.items()
        for row in rows
        if row[column] is not None
    ]


def build_monitoring_section(reader: TableReader) -> Section:
    section = Section(
        "Has anything drifted?",
        "Drift is measured against a model. Weekly figures need uplift_events.",
    )
    top_features = read_rows(
        reader,
        "uplift_feature_drift",
        "where is_latest and status <> 'monitored' order by psi desc, feature limit "
        f"{MAX_FEATURES}",
    )
    if top_features:
        ranks = {row["feature"]: rank for rank, row in enumerate(top_features)}
        weeks = read_rows(
            reader,
            "uplift_feature_drift",
            f"where feature in ({', '.join(map(quote_literal, ranks))})",
        )
        warn_at, fail_at = (min(row[key] for row in top_features) for key in ("warn_at", "fail_at"))
        section.add_figure(
            "Feature drift by week",
            f"The model features with the highest PSI now. Above {warn_at:.3g} warns, and above "
            f"{fail_at:.3g} blocks.",
            sorted(add_labels(weeks, "feature"), key=lambda row: ranks[row["feature"]]),
            lambda rows: charts.plot_heat_map(
                rows,
                encode_category(
                    "period", sort="ascending", axis={"labelAngle": -45, "labelOverlap": True}
                ),
                {
                    "field": "psi",
                    "title": "PSI",
                    "scale": {"scheme": "oranges", "domain": [0, 1.2 * fail_at], "clamp": True},
                },
            ),
        )
        bins = read_rows(
            reader,
            "uplift_bin_counts",
            f"where is_latest and feature = {quote_literal(top_features[0]['feature'])} "
            f"and model_version = {quote_literal(top_features[0]['model_version'])} order by bin",
        )
        section.add_figure(
            f"The feature that moved most: {top_features[0]['feature']}",
            "Its distribution in training, and now.",
            _unpivot(bins, {"reference_share": "training", "share": "now"}),
            lambda rows: charts.plot_bars(
                rows, encode_number("value", "Share of customers", "~%"), "series"
            ),
        )
    scores = read_rows(reader, "uplift_score_drift", "where score = 'propensity' order by period")
    section.add_figure(
        "Share above the top-10% cut-off",
        "Of active customers, by propensity. Leaving the band warns.",
        scores,
        lambda rows: charts.plot_lines(
            rows,
            encode_date("period", "Week"),
            encode_number("share_above_cutoff", "Share", "~%"),
            band=("band_low", "band_high"),
        ),
    )
    section.add_figure(
        "Calibration by week",
        "The share of customers predicted to buy, and the share who did.",
        _unpivot(scores, {"mean_predicted": "predicted", "mean_observed": "observed"}),
        lambda rows: charts.plot_lines(
            rows,
            encode_date("period", "Week"),
            encode_number("value", "Buying rate", "~%"),
            "series",
        ),
    )
    return section
