exposures:
  - name: uplift_report
    type: dashboard
    description: report.html in the output directory. Every build writes it, blocked ones too.
    owner: {name: Persuadable}
    depends_on: ["ref('persuadable', 'int_uplift__gate')"]

  - name: uplift_bi
    type: dashboard
    description: uplift.duckdb and the Parquet files in the output directory, for BI tools.
    owner: {name: Persuadable}
    depends_on: ["ref('persuadable', 'uplift_published')"]

  - name: uplift_crm
    type: application
    description: contacts.csv in the output directory, for the CRM to send.
    owner: {name: Persuadable}
    depends_on: ["ref('persuadable', 'uplift_contacts')", "ref('persuadable', 'uplift_published')"]
