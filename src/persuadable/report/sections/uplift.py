"""The uplift model: Qini curves, calibration, drivers, segments and rules."""

from persuadable.report import charts
from persuadable.report.charts import encode_category, encode_number
from persuadable.report.data import TableReader, read_rows
from persuadable.report.sections.base import MAX_ROWS, Section, add_labels
from persuadable.sql import quote_literal

MAX_ARMS = 3


def _add_arm_figures(
    section: Section, reader: TableReader, arm: str, number_format: str | None
) -> None:
    where = f"where arm = {quote_literal(arm)}"
    curves = read_rows(
        reader,
        "uplift_qini",
        f"{where} and round(100 * share_contacted) % 2 = 0 order by ranking <> 'uplift', "
        "ranking, share_contacted",
    )
    leaderboard = add_labels(read_rows(reader, "uplift_leaderboard", where), "learner")
    section.add_figure(
        f"Gain from contacting the top: {arm}",
        "Qini curves on held-out customers, with 95% bands. The higher above random, the better.",
        curves,
        lambda rows: charts.plot_lines(
            rows,
            encode_number("share_contacted", "Share contacted", "~%"),
            encode_number("incremental_outcome", "Outcome added"),
            "ranking",
            ("ci_low", "ci_high"),
        ),
    )
    section.add_figure(
        f"Your scores against this model: {arm}",
        "The difference in Qini on the same held-out customers, with 95% intervals. Left of zero, "
        "this model ranks better.",
        # Of the leaderboard's entries, only the team's own scores are also rankings.
        [row for row in leaderboard if row["label"] in {each["ranking"] for each in curves}],
        lambda rows: charts.plot_intervals(
            rows,
            encode_number("qini_over_served", "Difference in Qini", number_format),
            "qini_over_served_ci_low",
            "qini_over_served_ci_high",
        ),
    )
    section.add_figure(
        f"Predicted against observed uplift: {arm}",
        "Each dot is a tenth of the held-out customers. On the dashed line the two agree.",
        read_rows(reader, "uplift_deciles", where),
        lambda rows: charts.plot_calibration(
            rows,
            encode_number("predicted_uplift", "Predicted uplift", number_format),
            encode_number("observed_uplift", "Observed uplift", number_format),
        ),
    )
    section.add_figure(
        f"What drives uplift: {arm}",
        "How far each feature moves a customer's uplift on average (SHAP values).",
        add_labels(
            read_rows(
                reader,
                "uplift_drivers",
                f"{where} and mean_absolute_shap > 0 order by mean_absolute_shap desc, feature "
                "limit 8",
            ),
            "feature",
        ),
        lambda rows: charts.plot_bars(
            rows, encode_number("mean_absolute_shap", "Average change in uplift", number_format)
        ),
    )
    section.add_figure(
        f"What the segments look like: {arm}",
        "Sure things and lost causes are known to be little affected, and differ in what they do "
        "anyway. For uncertain customers the experiment cannot tell.",
        [
            row | {"label": row["feature"], "segment": row["segment"].replace("_", " ")}
            for row in read_rows(
                reader,
                "uplift_segment_profiles",
                f"{where} and customer_share < 1 order by feature, segment",
            )
        ],
        lambda rows: charts.plot_heat_map(
            rows,
            encode_category("segment", axis={"labelAngle": -30, "labelOverlap": False}),
            {
                "field": "standardised_mean",
                "title": "Standard deviations from average",
                "scale": {"scheme": "blueorange", "domain": [-1.5, 1.5], "clamp": True},
            },
        ),
    )


def build_uplift_section(reader: TableReader, is_rate: bool) -> Section:
    section = Section(
        "On whom?",
        "An uplift model needs an experiment with features, listed or from uplift_events.",
    )
    for row in read_rows(
        reader, "uplift_leaderboard", f"where is_served order by qini desc limit {MAX_ARMS}"
    ):
        _add_arm_figures(section, reader, row["arm"], "~%" if is_rate else None)
    section.rows = read_rows(
        reader, "uplift_plain_rules", f"order by arm, effect desc limit {MAX_ROWS}"
    )
    return section
