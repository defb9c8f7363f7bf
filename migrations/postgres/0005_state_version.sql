-- +goose NO TRANSACTION
-- +goose Up

-- Release 1 knows nothing of versions, and a replica of it may still be running.
-- Each statement commits alone, so as not to deadlock with one, and can be repeated.

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION refuse_older_build() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'a newer Crosstalk has taken over this database; upgrade this replica';
END $$;
-- +goose StatementEnd

-- It would write a state document back without the fields that it does not know.
DROP TRIGGER IF EXISTS targets_keep_version ON targets;
CREATE TRIGGER targets_keep_version BEFORE UPDATE OF state ON targets FOR EACH ROW
    WHEN (OLD.state LIKE '{"version":%' AND NEW.state NOT LIKE '{"version":%')
    EXECUTE FUNCTION refuse_older_build();

-- So it could not end a round, and must claim none. A claim sets this column to the
-- version of the state document that its build writes.
ALTER TABLE leases ADD COLUMN IF NOT EXISTS state_version INTEGER NOT NULL DEFAULT 1;
CREATE OR REPLACE FUNCTION leased_by_release_1(BIGINT) RETURNS BOOLEAN LANGUAGE sql
    AS 'SELECT EXISTS (SELECT 1 FROM leases WHERE round_id = $1 AND state_version = 1)';
DROP TRIGGER IF EXISTS rounds_refuse_release_1 ON rounds;
CREATE TRIGGER rounds_refuse_release_1 BEFORE UPDATE OF state ON rounds FOR EACH ROW
    WHEN (NEW.state = 'running' AND leased_by_release_1(NEW.id))
    EXECUTE FUNCTION refuse_older_build();

-- The rounds that it has already claimed lose their leases, which makes it stop them.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION skip_renewal_if_running() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT 1 FROM rounds WHERE id = OLD.round_id AND state = 'running' AND kind <> 'check') THEN
        RETURN NULL;
    END IF;
    RETURN NEW;
END $$;
-- +goose StatementEnd
DROP TRIGGER IF EXISTS leases_refuse_release_1 ON leases;
CREATE TRIGGER leases_refuse_release_1 BEFORE UPDATE OF until ON leases FOR EACH ROW
    WHEN (OLD.state_version = 1)
    EXECUTE FUNCTION skip_renewal_if_running();
