-- +goose Up

-- Release 1 knows nothing of versions. A process of it that is still running would
-- write a state document back without the fields that it does not know.

-- +goose StatementBegin
CREATE TRIGGER targets_keep_version BEFORE UPDATE OF state ON targets
WHEN OLD.state LIKE '{"version":%' AND NEW.state NOT LIKE '{"version":%'
BEGIN
    SELECT RAISE(ABORT, 'a newer Crosstalk has taken over this database; upgrade this replica');
END;
-- +goose StatementEnd
