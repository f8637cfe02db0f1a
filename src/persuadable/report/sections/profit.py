"""A campaign's returns, the expected profit of its next list, and that of its sent lists."""

from persuadable.experiment.returns import WHOLE_PERIOD
from persuadable.report import charts
from persuadable.report.charts import encode_number
from persuadable.report.data import ReleaseSummary, TableReader, read_rows
from persuadable.report.formatting import Currency
from persuadable.report.sections.base import MAX_ROWS, Section, add_labels


def build_returns_section(reader: TableReader) -> Section:
    clauses = (
        f"where period <> '{WHOLE_PERIOD}' and send_count > 0 order by period desc limit {MAX_ROWS}"
    )
    rows = read_rows(reader, "uplift_campaign_returns", clauses)
    return Section("What did it earn, by month and quarter?", "", rows=rows[::-1])


def _describe_first_experiment(summary: ReleaseSummary) -> str:
    return (
        "No uplift can be learned without a randomised campaign, so send the "
        f"{summary.first_treated_count:,} customers in first_experiment.csv, and confirm it with "
        f"uplift_sent: {summary.release_id}. Another {summary.first_control_count:,} are its "
        f"control group. Detecting a change of {summary.first_effect:.2g} on "
        f"{summary.first_baseline:.2g} takes {summary.first_needed_count:,} in all."
    )


def describe_list(reader: TableReader, summary: ReleaseSummary) -> str:
    if not summary.is_released:
        live_id = summary.live_release_id
        status = f"Release {live_id} stays in place." if live_id else "Nothing is published."
        return f"A failed check holds back the new list. {status}"
    if summary.first_needed_count is not None:
        return _describe_first_experiment(summary)
    if not (rows := read_rows(reader, "uplift_list_summary", "where contacts > 0")):
        return summary.no_list_reason or "No customer is worth contacting now."
    row, currency = rows[0], Currency(summary.currency)
    amount = currency.format_amount
    learning = "With no one held back, this list cannot be measured."
    if row["detectable_profit"] is not None:
        learning = (
            f"The random draws cost about {amount(row['cost_of_learning'])}, and can detect a "
            f"shortfall of {amount(row['detectable_profit'])}."
        )
    return (
        f"{summary.contact_count:,} customers, at a cost of {amount(summary.cost)}. Of these, "
        f"{summary.explored_count:,} are drawn at random, and {summary.held_back_count:,} more are "
        f"held back. The list promises {amount(summary.promised_profit)} in profit. Held-out "
        f"outcomes alone put it at {amount(row['profit'])} "
        f"({currency.format_range(row['ci_low'], row['ci_high'])}). {learning} Once it is sent, "
        f"confirm it with uplift_sent: {summary.release_id}."
    )


def build_list_section(reader: TableReader, summary: ReleaseSummary) -> Section:
    section = Section("What will the next list earn?", "", describe_list(reader, summary))
    title = Currency(summary.currency).format_title("Profit")
    section.add_figure(
        "Our list beside the alternatives",
        "Profit by held-out outcomes, with 95% intervals. All but everyone and nobody cost the "
        "same as ours.",
        add_labels(read_rows(reader, "uplift_policies"), "policy"),
        lambda rows: charts.plot_intervals(rows, encode_number("profit", title, "~s")),
    )
    section.add_figure(
        "Profit against list size",
        "Best customers first, whatever the budget, with a 95% band.",
        read_rows(reader, "uplift_profit_curve"),
        lambda rows: charts.plot_lines(
            rows,
            encode_number("contacts", "Contacts", "~s"),
            encode_number("profit", title, "~s"),
            band=("ci_low", "ci_high"),
        ),
    )
    return section


def build_ledger_section(reader: TableReader) -> Section:
    rows = read_rows(reader, "uplift_ledger", f"order by sent_at desc limit {MAX_ROWS}")
    return Section(
        "What did past lists deliver?",
        "Confirm a list with uplift_sent. It shows here from the next build on.",
        rows=rows,
    )
