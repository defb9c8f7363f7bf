package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crosstalk/internal/base/keys"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

func TestEvidenceFromReportToALostKey(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	write := func(name, text string) { teststore.Must(t, os.WriteFile(at(name), []byte(text), 0o600)) }
	// The tenants' keys are not at hand, and not needed.
	write("c.yaml", `{data_dir: data, targets: [{name: prod, url: "http://127.0.0.1:1/v1", model: m,
		tenants: [{name: alpha, key_file: absent-a}, {name: bravo, key_file: absent-b}]}]}`)
	teststore.Leak(t, teststore.Open(t, store.Config{DataDir: at("data")}), teststore.Target("prod"), time.Date(2025, 3, 1, 12, 0, 0, 0, time.UTC))
	crosstalk := func(wantStatus int, want string, args ...string) string {
		t.Helper()
		if args[0] != "verify" {
			args = append(args, "--config", at("c.yaml"))
		}
		var out, errs bytes.Buffer
		got := status(run(t.Context(), args, &out, &errs), &errs)
		if got != wantStatus || !strings.Contains(out.String()+errs.String(), want) {
			t.Errorf("%q exits %d with %q %q, want %d with %q", args, got, &out, &errs, wantStatus, want)
		}
		return out.String()
	}
	report := func(name string) {
		t.Helper()
		crosstalk(0, "A leak was found", "report", "--from", "2025-03-01", "--to", "2025-03-01", "--out", at(name))
	}

	key := crosstalk(0, "crosstalk+", "key")
	if strings.Count(key, "\n") != 1 || strings.Contains(key, " ") {
		t.Errorf("key prints %q, want one word", key)
	}
	write("key.txt", key)
	write("kept.txt", crosstalk(0, "crosstalk/targets/prod", "checkpoint"))
	report("first")
	crosstalk(0, "OK", "verify", at("first"), "--key", key)
	crosstalk(0, "that it extends: 2", "verify", at("first"), "--key", at("key.txt"), "--checkpoint", at("kept.txt"))
	crosstalk(2, "not a public key", "verify", at("first"), "--key", "nonsense")
	crosstalk(2, "open the pack", "verify", at("absent"), "--key", key)
	crosstalk(2, "has not begun", "report", "--from", "2099-01-01", "--to", "2099-01-31", "--out", at("none"))
	crosstalk(2, "is not a day", "report", "--from", "1 March", "--to", "2025-03-01", "--out", at("none"))

	crosstalk(0, "legal hold on incident 1", "hold", "--incident", "1", "--as", "ann")
	crosstalk(0, "incident 1", "hold")
	crosstalk(2, "lift it first", "erase", "--probe", "2", "--reason", "Private.", "--as", "ann")
	crosstalk(0, "no legal hold", "hold", "--incident", "1", "--lift", "--as", "ann")
	crosstalk(0, "Erased", "erase", "--probe", "2", "--reason", "Private.", "--as", "ann")

	before, err := keys.Read(at("data"))
	teststore.Must(t, err)
	crosstalk(0, "Rotated", "secret", "rotate", "--as", "ann")
	if after, err := keys.Read(at("data")); err != nil || after == before {
		t.Errorf("the secret key was not replaced: %v", err)
	}
	crosstalk(0, key, "key")

	teststore.Must(t, os.Remove(keys.File(at("data"))))
	crosstalk(2, "crosstalk secret reset", "key")
	crosstalk(2, "--give-up-replies", "secret", "reset", "--reason", "Lost.", "--as", "ann")
	crosstalk(0, "Earlier packs verify with: "+key, "secret", "reset", "--reason", "Lost.", "--as", "ann", "--give-up-replies")
	report("second")
	crosstalk(1, "the key is wrong", "verify", at("second"), "--key", key)
	crosstalk(0, "signing key was reset", "verify", at("second"), "--key", crosstalk(0, "", "key"), "--checkpoint", at("first"))
	crosstalk(0, "Expired: 0 replies", "expire")
	write("first/summary.json", "{}")
	crosstalk(1, "summary.json was changed", "verify", at("first"), "--key", key)
}
