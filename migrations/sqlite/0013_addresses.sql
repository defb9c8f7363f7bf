-- +goose Up

-- A keyed digest of the receiver's address and token at the latest attempt. Zero is unknown.
ALTER TABLE deliveries ADD COLUMN address BIGINT NOT NULL DEFAULT 0;
CREATE INDEX deliveries_failed ON deliveries (due_at) WHERE state = 'failed';
