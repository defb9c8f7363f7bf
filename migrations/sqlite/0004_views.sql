-- +goose Up

-- All are partial, so that a short probe that passes writes to none.

-- For the list of probes by verdict.
CREATE INDEX outcomes_trouble ON outcomes (verdict, probe_id) WHERE verdict <> 'pass' AND verdict <> '';

-- For the last clean probe in a long band, which may lie weeks back.
CREATE INDEX probes_long ON probes (target, band_low, id) WHERE band_low >= 2048;

-- For a target's leaks by donor, among the findings that every round may repeat.
CREATE INDEX findings_donated ON findings (target, at) WHERE donor_id > 0;
