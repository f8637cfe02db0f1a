-- One row. Python models cannot read vars, so they get them from here.
select {{ uplift_literal(uplift_context()) }} as context
