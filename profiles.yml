persuadable:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: "{{ env_var('UPLIFT_DATABASE', 'warehouse.duckdb') }}"
      threads: 1  # DuckDB spreads each query over every core
      plugins: [{module: persuadable.dbt_runtime.duckdb_plugin}]
      settings:
        TimeZone: UTC
        memory_limit: "{{ env_var('UPLIFT_MEMORY', '3GB') }}"
    spark:
      type: upliftspark
      method: session
      host: "{{ env_var('UPLIFT_SPARK', 'local[*]') }}"
      path: "{{ env_var('UPLIFT_DATABASE', 'warehouse.duckdb') }}"  # the warehouse lies beside it
      schema: main
      threads: 4
      server_side_parameters:
        spark.driver.memory: "{{ env_var('UPLIFT_MEMORY', '3GB') | replace('B', '') }}"
