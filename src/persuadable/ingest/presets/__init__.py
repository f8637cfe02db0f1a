"""Maps each vendor's export to the standard columns.

A vendor's timestamps are UTC, and its revenue is the order total rather than a line amount.
"""

from persuadable.ingest.presets import ga4, segment, snowplow
from persuadable.ingest.presets.paths import Preset

PRESETS: dict[str, Preset] = {
    "ga4": ga4.PRESET,
    "snowplow": snowplow.PRESET,
    "segment": segment.PRESET,
}
