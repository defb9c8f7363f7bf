-- +goose Up

-- In one row: which copy of the database last gave out probe ids, and since when.
-- Another copy may have been restored from a backup, and skips ahead first.
CREATE TABLE issuer (copy TEXT NOT NULL, since BIGINT NOT NULL);
INSERT INTO issuer (copy, since) VALUES ('', 0);
