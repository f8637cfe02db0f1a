"""A shop with a campaign, a customer file and a suppression file, which tests then change."""

import duckdb
import pandas as pd
from campaigns import make_campaign
from dbt_project import DbtProject

from persuadable.store.state import TABLES, get_table_name

CUSTOMER_COUNT = 2_000


def make_customers(size=CUSTOMER_COUNT):
    """Half of them are worth contacting. The ids have upper-case letters or leading zeros."""
    rows = make_campaign(size, effect=lambda rows: 0.5 * (rows.keen > 0))
    ids = [f"Reader{n}@Example.com" if n % 2 else f"{n:07}" for n in range(size)]
    return rows.assign(customer_id=ids)


class Shop(DbtProject):
    def __init__(self, directory, **settings):
        defaults = {"value_per_conversion": 10, "contact_cost": 1, "learner": "two_model_logistic"}
        super().__init__(directory, **defaults | settings)
        self.customers = make_customers()
        self.write_input("experiment", self.customers, features="keen")

    def write_suppressions(self, customer_ids):
        return self.write_input("suppressions", pd.DataFrame({"customer_id": list(customer_ids)}))

    def write_customers(self, opted_out=(), file_name=None):
        rows = self.customers[["customer_id", "keen"]]
        contactable = ~rows.customer_id.isin(opted_out)
        return self.write_input("customers", rows.assign(contactable=contactable), file_name)

    def get_keen_ids(self):
        return self.customers.customer_id[self.customers.keen > 0].tolist()

    def read_list(self):
        return pd.read_csv(self.output / "contacts.csv", dtype=str)

    def read_listed_ids(self):
        """Every id on any list in the output directory, in any format."""
        queries = [
            f"select customer_id from read_csv('{path}', all_varchar = true)"
            for path in [*self.output.rglob("contacts.csv"), *self.output.rglob("contacts/*.csv")]
        ]
        queries += [f"select customer_id from '{self.output}/**/uplift_contacts.parquet'"]
        queries += [
            f"select customer_id from '{self.output}/**/uplift_decisions.parquet' "
            "where decision = 'contact'",
            "select customer_id from serving.uplift_contacts",
        ]
        with duckdb.connect() as connection:
            connection.execute(f"attach '{self.output}/uplift.duckdb' as serving (read_only)")
            return {row[0] for row in connection.execute(" union ".join(queries)).fetchall()}

    def read_state(self):
        with duckdb.connect(self.warehouse) as connection:
            return {
                name: connection.sql(f"from {get_table_name(name)} order by all").fetchall()
                for name in TABLES
            }

    def read_output_bytes(self):
        return {path: path.read_bytes() for path in self.output.rglob("*") if path.is_file()}

    def find_traces(self, text):
        """The tables of the warehouse, and the files under the output directory, that hold it."""
        with duckdb.connect(self.warehouse) as connection:
            connection.execute(f"attach '{self.output}/uplift.duckdb' as serving (read_only)")
            relations = connection.execute(
                "select concat_ws('.', database_name, schema_name, table_name) from duckdb_tables()"
            ).fetchall()
            relations += [(f"'{path}'",) for path in self.output.rglob("*.parquet")]
            query = "from {} as whole where contains(whole::varchar, ?)"
            traces = {
                name
                for (name,) in relations
                if connection.execute(query.format(name), [text]).fetchall()
            }
        return traces | {
            path.name for path in self.output.rglob("*.csv") if text in path.read_text()
        }

    def confirm(self, release_id=None, **settings):
        """By the runbook's command, which gives none of the inputs' settings."""
        bare = DbtProject(self.directory)
        bare.project_directory = self.project_directory
        sent = release_id or self.read_list().release_id.unique().tolist()
        return bare.run_model("sendings", sent=sent, **settings)

    def erase(self, *customer_ids, **settings):
        return self.run_model("erasure", erase=list(customer_ids), **settings)
