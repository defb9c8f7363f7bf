-- +goose Up

-- Release 1 knows nothing of versions, and a process of it may still be running.

-- It would write a state document back without the fields that it does not know.
-- +goose StatementBegin
CREATE TRIGGER targets_keep_version BEFORE UPDATE OF state ON targets
WHEN OLD.state LIKE '{"version":%' AND NEW.state NOT LIKE '{"version":%'
BEGIN
    SELECT RAISE(ABORT, 'a newer Crosstalk has taken over this database; upgrade this replica');
END;
-- +goose StatementEnd

-- So it could not end a round, and must claim none. A claim sets this column to the
-- version of the state document that its build writes.
ALTER TABLE leases ADD COLUMN state_version INTEGER NOT NULL DEFAULT 1;
-- +goose StatementBegin
CREATE TRIGGER rounds_refuse_release_1 BEFORE UPDATE OF state ON rounds
WHEN NEW.state = 'running' AND EXISTS (SELECT 1 FROM leases WHERE round_id = NEW.id AND state_version = 1)
BEGIN
    SELECT RAISE(ABORT, 'a newer Crosstalk has taken over this database; upgrade this replica');
END;
-- +goose StatementEnd

-- The rounds that it has already claimed lose their leases, which makes it stop them.
-- +goose StatementBegin
CREATE TRIGGER leases_refuse_release_1 BEFORE UPDATE OF until ON leases
WHEN OLD.state_version = 1 AND EXISTS (SELECT 1 FROM rounds WHERE id = OLD.round_id AND state = 'running' AND kind <> 'check')
BEGIN
    SELECT RAISE(IGNORE);
END;
-- +goose StatementEnd
