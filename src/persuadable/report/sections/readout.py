"""The experiment readout: effects, their time series and covariate balance."""

from persuadable.report import charts
from persuadable.report.charts import encode_date, encode_number
from persuadable.report.data import ReleaseSummary, TableReader, read_rows
from persuadable.report.sections.base import MAX_FEATURES, MAX_ROWS, Section, add_labels
from persuadable.sql import quote_literal


def build_readout_section(reader: TableReader, summary: ReleaseSummary) -> Section:
    experiment_id = summary.headline_experiment_id
    section = Section(
        "What did each test show?", summary.no_readout_reason or "No outcome window has closed yet."
    )
    where = f"where experiment_id = {quote_literal(experiment_id)}"
    section.rows = read_rows(
        reader,
        "uplift_experiment_results",
        f"order by experiment_id <> {quote_literal(experiment_id)}, experiment_id desc, "
        f"is_primary desc, metric, arm limit {MAX_ROWS}",
    )
    effects = [
        row | {"label": f"{row['metric']}: {row['arm']}"}
        for row in section.rows
        if row["experiment_id"] == experiment_id and row["relative_effect"] is not None
    ]
    section.add_figure(
        "Effect on each metric",
        "Change against control, with its plain 95% interval. The verdict is stricter, because "
        "it allows for repeated looks and several metrics.",
        effects[:MAX_FEATURES],
        lambda rows: charts.plot_intervals(
            rows,
            encode_number("relative_effect", "Change against control", "+~%"),
            "relative_ci_low",
            "relative_ci_high",
        ),
    )
    if section.rows:
        first = section.rows[0]
        days = read_rows(
            reader,
            "uplift_effect_over_time",
            f"{where} and arm = {quote_literal(first['arm'])} "
            f"and metric = {quote_literal(first['metric'])} "
            "and ci_low is not null order by assigned_on desc limit 366",
        )
        section.add_figure(
            f"Effect over time: {first['metric']}, {first['arm']}",
            "The effect among everyone assigned so far. The band holds at every look at once.",
            days if len(days) > 1 else [],
            lambda rows: charts.plot_lines(
                rows,
                encode_date("assigned_on", "Assigned up to"),
                encode_number("effect", "Effect", "~%" if first["is_rate"] else None),
                band=("always_valid_ci_low", "always_valid_ci_high"),
            ),
        )
    section.add_figure(
        "Balance before the campaign",
        "The features that differ most between the arms. In a random split all lie near zero.",
        add_labels(
            read_rows(
                reader,
                "uplift_balance",
                f"{where} and standardised_difference is not null order by "
                f"abs(standardised_difference) desc, feature limit {MAX_FEATURES}",
            ),
            "feature",
        ),
        lambda rows: charts.plot_intervals(
            rows,
            encode_number(
                "standardised_difference",
                "Standard deviations from control",
                scale={"domain": {"unionWith": [-0.2, 0.2]}},
            ),
            low=None,
        ),
    )
    return section
