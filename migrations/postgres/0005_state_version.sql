-- +goose Up

-- Release 1 knows nothing of versions. A replica of it that is still running would
-- write a state document back without the fields that it does not know.

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION refuse_older_build() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'a newer Crosstalk has taken over this database; upgrade this replica';
END $$;
-- +goose StatementEnd

CREATE TRIGGER targets_keep_version BEFORE UPDATE OF state ON targets FOR EACH ROW
    WHEN (OLD.state LIKE '{"version":%' AND NEW.state NOT LIKE '{"version":%')
    EXECUTE FUNCTION refuse_older_build();
