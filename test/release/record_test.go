//go:build real

package release

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/testpg"
	"crosstalk/store"
)

// TestMakeArchives has release 1 serve the config, and writes the archives anew.
func TestMakeArchives(t *testing.T) {
	t.Run("sqlite", func(t *testing.T) { record(t, "sqlite", "") })
	t.Run("postgres", func(t *testing.T) { record(t, "postgres", testpg.URL(t)) })
}

func record(t *testing.T, name, database string) {
	w, began := newWorld(t, database), time.Now().UTC()
	p := newProgram(t, *release1, w.config)
	s := p.serve()
	db := openTables(t, store.Config{Database: canary.Secret(database), DataDir: filepath.Join(p.dir, "data")})
	awaitTarget := func(target, condition string) {
		await(t, target+" with "+condition, func() bool {
			return len(db.column(`SELECT name FROM targets WHERE name = $1 AND `+condition, target)) > 0
		})
	}

	awaitTarget("passing", `verdict = 'pass'`)
	awaitTarget("following", `verdict = 'pass'`)
	awaitTarget("leaking", `verdict = 'leak' AND state LIKE '%"held":true%' AND state NOT LIKE '%"follow_ups"%'`)
	await(t, "the leak's alert", func() bool { return w.alerted("cross_tenant_leak") })
	awaitTarget("accepted", `verdict = 'suspect'`)
	p.run("accept", "accepted", "shared_cache", "--as=recorder", "--owner=inference", "--reason=One customer.", "--until=30d")
	awaitTarget("accepted", `verdict = 'pass'`)
	p.run("silence", "add", "--as=recorder", "--target=following", "--reason=Maintenance.", "--until=2h")
	write(t, p.dir, "checkpoints.txt", []byte(p.run("checkpoint")))
	a := account{PublicKey: p.run("key"), Probes: sample(s, db)}

	w.simulators["following"].SetFaults(sim.PoisonedPage)
	s.post("/targets/following/deploys", `{"rollout": "second"}`)
	awaitTarget("following", `state LIKE '%"trials"%'`)
	s.stop()
	a.StoppedAt = time.Now().UTC()
	p.run("report", "--from", began.Format(time.DateOnly), "--to", a.StoppedAt.Format(time.DateOnly), "--out", "pack")
	must(t, db.Close())

	text, err := json.MarshalIndent(a, "", " ")
	must(t, err)
	write(t, p.dir, "account.json", text)
	if database != "" {
		write(t, p.dir, "dump.sql", dump(t, database))
	}
	must(t, errors.Join(os.Remove(filepath.Join(p.dir, "log")), os.Remove(filepath.Join(p.dir, "crosstalk.yaml"))))
	archive, err := os.Create("testdata/" + name + ".zip")
	must(t, err)
	zipped := zip.NewWriter(archive)
	must(t, errors.Join(zipped.AddFS(os.DirFS(p.dir)), zipped.Close(), archive.Close()))
}

// sample asks release 1 for the prompts and the replies of some of its probes.
func sample(s *server, db tables) []probe {
	rows, err := db.Query(`
		SELECT id, target, tenant, CASE marker_of WHEN 0 THEN id ELSE marker_of END,
			coalesce((SELECT min(donor_id) FROM findings WHERE probe_id = p.id AND kind LIKE '%leak'), 0),
			EXISTS (SELECT 1 FROM replies WHERE probe_id = p.id)
		FROM probes p WHERE id IN (SELECT min(id) FROM probes GROUP BY scenario, purpose, band_low, tenant)
			OR id IN (SELECT probe_id FROM findings WHERE donor_id > 0) OR id IN (SELECT donor_id FROM findings)
		ORDER BY id`)
	must(s.t, err)
	defer rows.Close()
	var probes []probe
	for rows.Next() {
		var p probe
		var replied bool
		must(s.t, rows.Scan(&p.ID, &p.Target, &p.Tenant, &p.MarkerOf, &p.Donor, &replied))
		p.Prompt = s.run("replay", "--print", fmt.Sprint(p.ID))
		if replied {
			var revealed struct {
				Answer struct{ Text string }
				Fields []struct{ Text string }
			}
			must(s.t, json.Unmarshal(s.post(fmt.Sprintf("/probes/%d/reveal", p.ID), `{"reason": "For the fixture."}`), &revealed))
			p.Reply = []string{revealed.Answer.Text}
			for _, f := range revealed.Fields {
				p.Reply = append(p.Reply, f.Text)
			}
		}
		probes = append(probes, p)
	}
	must(s.t, rows.Err())
	return probes
}

// psqlCommands are the lines of a dump that only psql can run.
var psqlCommands = regexp.MustCompile(`(?m)^\\(un)?restrict .*$`)

func dump(t *testing.T, database string) []byte {
	pgDump, err := testpg.Program("pg_dump")
	must(t, err)
	out, err := exec.Command(pgDump, "--no-owner", "--no-privileges", "--rows-per-insert=500", database).Output()
	must(t, err)
	return psqlCommands.ReplaceAll(out, nil)
}

func write(t *testing.T, dir, name string, data []byte) {
	must(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
}
