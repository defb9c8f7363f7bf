package faults

import (
	"os"
	"strings"
	"testing"

	"crosstalk/internal/sim"
)

func TestSecondServerOnTheEmbeddedDatabaseIsRefused(t *testing.T) {
	t.Parallel()
	in := install(t, "")
	in.configureProd(simulate(t, sim.Config{}))
	first := in.serve()
	in.wantRefusal("another crosstalk is serving", "set database to Postgres")
	in.awaitPass("prod")
	wantText(t, in.run("incident", "list", "--config", "crosstalk.yaml"), "No unresolved incidents.")

	first.kill() // It leaves no lock behind.
	in.serve().stop()
}

func TestNewerDatabaseAndWrongKeyAreRefusedAndLeftAlone(t *testing.T) {
	eachDatabase(t, func(t *testing.T, in *installation) {
		e := simulate(t, sim.Config{})
		in.configureProd(e)
		server := in.serve()
		in.awaitPass("prod")
		server.stop()
		key, rounds, requests := in.run("key", "--config", "crosstalk.yaml"), in.count(`rounds`), e.Stats().Requests

		right := in.secret
		in.secret = "not-the-secret-key-of-this-database"
		in.wantRefusal("the secret key does not match this database", "CROSSTALK_SECRET_KEY")
		if in.secret = ""; right != "" {
			in.wantRefusal("none is set")
			if _, err := os.Stat(in.path("data/secret.key")); err == nil {
				t.Error("a secret key was generated for a database that has another")
			}
		}
		in.secret = right

		_, err := in.sql().Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, TRUE)`)
		must(t, err)
		in.wantRefusal("from a newer Crosstalk (schema 9999", "upgrade")
		_, err = in.sql().Exec(`DELETE FROM goose_db_version WHERE version_id = 9999`)
		must(t, err)

		if got := in.run("key", "--config", "crosstalk.yaml"); got != key || strings.TrimSpace(key) == "" {
			t.Errorf("the public key was %q, and is now %q", key, got)
		}
		if in.count(`rounds`) != rounds || e.Stats().Requests != requests {
			t.Error("a server that was refused ran a round")
		}
	})
}
