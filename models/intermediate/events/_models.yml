models:
  - name: int_uplift__event_coverage
    description: 'One row: the as-of time, and what the event log before it can support.'
  - name: int_uplift__event_customers
    description: One row per customer in the log, and whether the weekly snapshots hold them.
    data_tests:
      - persuadable.uplift_has_key:
          name: int_uplift__event_customers_key
          arguments: {columns: [customer_id]}
  - name: int_uplift__event_types
    description: 'One row per kind of event: a combination of name, device and channel, which is interpreted once.'
    data_tests:
      - persuadable.uplift_has_key:
          name: int_uplift__event_types_key
          arguments: {columns: [kind_key]}
  - name: int_uplift__hourly_activity
    description: One row per hour and class of device.
  - name: int_uplift__order_events
    description: One row per purchase or refund.
  - name: int_uplift__session_buckets
    description: One row per customer and short interval in which they were active.
    data_tests:
      - persuadable.uplift_has_key:
          name: int_uplift__session_buckets_key
          arguments: {columns: [customer_id, started_us]}
  - name: int_uplift__snapshot_dates
    description: One row per Monday snapshot, and one for the as-of time.
    data_tests:
      - persuadable.uplift_has_key:
          name: int_uplift__snapshot_dates_key
          arguments: {columns: [as_of]}
  - name: int_uplift__event_cutoff
    description: 'One row: the as-of time, and how the events before it identify their customers.'
  - name: int_uplift__identity_links
    description: One row per anonymous id and period in which one customer was the latest to use it.
  - name: int_uplift__event_days
    description: One row per file, kind of event, day on which it occurred and day on which it became known, with a checksum.
  - name: int_uplift__stored_events
    description: One row per readable event that has an id, in a compact form.
  - name: int_uplift__stored_orders
    description: One row per stored purchase or refund.
  - name: int_uplift__duplicate_keys
    description: One row per day and event_key that repeated when that day was stored, and one that marks the day as done.
  - name: int_uplift__duplicate_events
    description: One row per copy of an event whose event_id repeats.
  - name: int_uplift__order_lines
    description: One row per purchase or refund that shares its order with another.
  - name: int_uplift__bucket_keys
    description: One row per day of the log, with a hash of what its session buckets depend on.
