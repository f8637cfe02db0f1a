#!/usr/bin/env bash
# Installs the last commit as a stranger would, with no constraints file and outside the checkout, and builds with it.
set -euo pipefail
repo=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset UPLIFT_DATABASE
export DO_NOT_TRACK=1

install() {
  "$repo/.venv/bin/python" -m venv "$1"
  "$1/bin/pip" install --quiet "$2"
}

echo "From a wheel: init, then the demo"
"$repo/.venv/bin/pip" wheel --quiet --no-deps --wheel-dir wheel "$repo"
install from_wheel wheel/*.whl
from_wheel/bin/persuadable init "my shöp"
(cd "my shöp" && ../from_wheel/bin/dbt --quiet build --vars 'uplift_demo_customers: 4000')
test -s "my shöp/output/contacts.csv"
(cd "my shöp" && ! ../from_wheel/bin/dbt build --target spark > refusal.txt)
grep -q "install-spark" "my shöp/refusal.txt"

echo "From a git URL: a host project that takes the package by dbt deps"
install from_git "git+file://$repo"
mkdir -p host/models
cd host
cp "$repo/profiles.yml" .
cat > packages.yml <<END
packages: [{git: "file://$repo", revision: "$(git -C "$repo" rev-parse HEAD)"}]
END
cat > dbt_project.yml <<'END'
name: host
profile: persuadable
flags: {send_anonymous_usage_stats: false}
vars:
  uplift_experiment: {ref: campaign, features: [age]}
END
cat > models/campaign.sql <<'END'
select
    id as customer_id,
    id // 2 % 50 as age,
    case when id % 2 = 0 then 'control' else 'email' end as arm,
    hash(id) % 100 < 10 + id % 2 * age as converted
from range(5000) as ids (id)
END
../from_git/bin/dbt --quiet deps
../from_git/bin/dbt --quiet --warn-error build
test -s output/uplift_scores.parquet

echo "The same host on the latest dbt-core"
# Its optional parser cannot be fetched through a mirror, so the pinned one stays.
../from_git/bin/pip install --quiet --no-deps 'dbt-core==1.12.8'
rm -r output
../from_git/bin/dbt --quiet --warn-error build
test -s output/uplift_scores.parquet
echo "Every install builds."
