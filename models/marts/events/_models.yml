models:
  - name: uplift_features
    description: One row per customer and as-of time, with the features that the log supports.
  - name: uplift_sessions
    description: 'One row per session: a customer''s events, until a pause as long as the session gap.'
    config: {contract: {enforced: true}}
    data_tests:
      - persuadable.uplift_has_key:
          name: uplift_sessions_key
          arguments: {columns: [session_id]}
    columns:
      - name: session_id
        data_type: string
        description: The customer and the session's start.
      - name: customer_id
        data_type: string
        description: The customer's id, as text.
      - name: started_at
        data_type: timestamp
        description: The first event, in UTC.
      - name: ended_at
        data_type: timestamp
        description: The last event, in UTC.
      - name: duration_seconds
        data_type: double
        description: From the first event to the last.
      - name: event_count
        data_type: bigint
        description: Events of any type.
      - name: order_count
        data_type: bigint
        description: Orders, however many lines each has.
      - name: product_view_count
        data_type: bigint
        description: Events of type `product_view`.
      - name: search_count
        data_type: bigint
        description: Events of type `search`.
      - name: add_to_cart_count
        data_type: bigint
        description: Events of type `add_to_cart`.
      - name: checkout_count
        data_type: bigint
        description: Events of type `checkout`.
      - name: purchase_count
        data_type: bigint
        description: Events of type `purchase`.
      - name: refund_count
        data_type: bigint
        description: Events of type `refund`.
      - name: revenue
        data_type: double
        description: Revenue less refunds.
      - name: device
        data_type: string
        description: The first event's device.
      - name: entry_channel
        data_type: string
        description: The first event's channel.
