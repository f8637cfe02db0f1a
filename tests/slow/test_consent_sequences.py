"""Long sequences of a shop's ordinary days, and of its accidents."""

import random

import pytest
from shop import CUSTOMER_COUNT, Shop, make_customers


class Simulation:
    """Applies operations to a shop, and tracks whom no list may hold."""

    def __init__(self, directory, seed, campaigns):
        self.random = random.Random(seed)
        self.shop = Shop(directory, max_contacts=120)
        if campaigns:
            rows = self.shop.customers.assign(experiment_id=campaigns * (CUSTOMER_COUNT // 2))
            self.shop.write_input("experiment", rows)
            self.shop.settings["campaigns"] = {name: {"max_contacts": 60} for name in campaigns}
        self.suppressed = set(self.shop.get_keen_ids()[:150])
        self.opted_out, self.erased, self.mailed = set(), set(), set()
        self.file_name, self.is_damaged, self.published_count = "customers.csv", False, 0
        self.shop.write_suppressions(sorted(self.suppressed))
        self.shop.write_customers()
        self.build()

    def sample_listed_ids(self, count):
        return self.random.sample(sorted(self.shop.read_listed_ids()), count)

    def build(self):
        invocation = self.shop.invoke("build")
        is_held_back = "split" in self.shop.settings.get("campaigns", {}).get("a", {})
        assert invocation.success != (self.is_damaged or is_held_back), invocation.log
        if not self.is_damaged:
            self.published_count += 1
            assert len(listed := set(self.shop.read_list().customer_id)) > 50
            assert not listed & self.mailed

    def confirm(self):
        if len(listed := self.shop.read_list()) and len(self.mailed) < 400:
            self.shop.confirm()
            self.mailed |= set(listed.customer_id)

    def opt_out(self):
        """An opt-out takes effect with the build that reads it."""
        self.opted_out |= set(self.sample_listed_ids(3))
        self.shop.write_customers(self.opted_out, self.file_name)
        if not self.is_damaged:
            self.suppressed |= set(self.sample_listed_ids(3))
            self.shop.write_suppressions(sorted(each.lower() for each in self.suppressed))
        self.build()

    def erase(self):
        self.erased |= set(customer_ids := self.sample_listed_ids(2))
        self.shop.erase(*customer_ids)

    def rename_input(self):
        self.file_name = f"customers-{self.random.randrange(10**6)}.csv"
        self.shop.write_customers(self.opted_out, self.file_name)

    def delete_warehouse(self):
        self.shop.warehouse.unlink(missing_ok=True)

    def toggle_campaign_failure(self):
        if not (campaign := self.shop.settings["campaigns"]["a"]).pop("split", None):
            campaign["split"] = {"control": 1, "email": 9}
        self.build()

    def toggle_damage(self):
        self.is_damaged = not self.is_damaged
        size = self.random.choice([0, 40, 100]) if self.is_damaged else None
        self.shop.write_suppressions(sorted(self.suppressed)[:size])


@pytest.mark.parametrize("campaigns", [[], ["a", "b"]], ids=["default", "several"])
@pytest.mark.parametrize("seed", range(3))
def test_no_list_ever_holds_an_excluded_customer(tmp_path, seed, campaigns):
    simulation = Simulation(tmp_path, seed, campaigns)
    operations = ["build", "confirm", "opt_out", "erase", "rename_input", "delete_warehouse"]
    operations = [*operations * 3, *["toggle_damage"] * 2, *["build"] * 2]
    operations += ["toggle_campaign_failure"] * len(campaigns)
    simulation.random.shuffle(operations)
    for operation in [*operations, "build"]:
        getattr(simulation, operation)()
        excluded = simulation.suppressed | simulation.opted_out | simulation.erased
        assert not simulation.shop.read_listed_ids() & excluded, operations
    assert simulation.published_count >= 2


def test_thirty_ordinary_days_raise_no_alarm(tmp_path):
    shop, generator, everyone = Shop(tmp_path), random.Random(0), make_customers(3_000)
    shop.write_input("experiment", everyone.head(2_000))
    suppressed, opted_out = set(everyone.customer_id[:12]), set(everyone.customer_id[12:300])
    for day in range(30):
        shop.customers = everyone.head(2_000 + 30 * day)
        for customer_ids in (suppressed, opted_out):
            customer_ids -= set(generator.sample(sorted(customer_ids), generator.randrange(9)))
            customer_ids |= set(generator.sample(shop.customers.customer_id.tolist(), 12))
        shop.write_suppressions(sorted(suppressed))
        shop.write_customers(opted_out)
        shop.build()
        assert shop.get_check("suppression_integrity").status == "pass"
        assert not shop.read_listed_ids() & (suppressed | opted_out)
        if day % 7 == 6:
            shop.confirm()
