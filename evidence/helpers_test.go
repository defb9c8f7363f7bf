package evidence

import (
	"archive/zip"
	"database/sql"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"crosstalk/canary"
	"crosstalk/evidence/summary"
	"crosstalk/internal/testkit/testpg"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

func TestMain(m *testing.M) { os.Exit(testpg.Main(m)) }

var must = teststore.Must

// march returns noon on a day of March 2025.
func march(day int) time.Time { return time.Date(2025, time.March, day, 12, 0, 0, 0, time.UTC) }

// site is an installation under test.
type site struct {
	*testing.T
	cfg store.Config
	s   *store.Store
}

func eachSite(t *testing.T, test func(x *site)) {
	t.Parallel()
	teststore.EachConfig(t, func(t *testing.T, cfg store.Config) { test(&site{t, cfg, teststore.Open(t, cfg)}) })
}

func embeddedSite(t *testing.T) *site {
	cfg := store.Config{DataDir: t.TempDir()}
	return &site{t, cfg, teststore.Open(t, cfg)}
}

// check records a round of two right answers.
func (x *site) check(name string, at time.Time) {
	x.Helper()
	target := teststore.Target(name)
	r, err := x.s.BeginCheck(x.Context(), target, at)
	must(x, err)
	intents := []canary.Intent{teststore.Intent(r, "alpha", 400, at), teststore.Intent(r, "bravo", 400, at)}
	teststore.Admit(x, x.s, r, target, intents, at)
	probes := []store.Ended{teststore.Right(x.s, intents[0], "an answer"), teststore.Right(x.s, intents[1], "an answer")}
	must(x, x.s.Record(x.Context(), store.Batch{Round: r, Probes: probes, Release: true}, at))
	r.State, r.Verdict = canary.Completed, canary.Pass
	must(x, x.s.EndRound(x.Context(), &r, at, func(*canary.State) store.Aftermath { return store.Aftermath{} }))
}

// week records a check of prod on each of 1 to 5 March, one of staging on the 3rd,
// and a leak on prod on the 3rd that is resolved on the 5th: probes 9 and 10.
func (x *site) week() {
	x.Helper()
	for day := 1; day <= 5; day++ {
		if x.check("prod", march(day)); day == 3 {
			x.check("staging", march(day))
			teststore.Leak(x, x.s, teststore.Target("prod"), march(day).Add(time.Hour))
		}
	}
	must(x, x.s.Resolve(x.Context(), 1, "ann", canary.Fixed, "Upgraded.", march(5).Add(time.Hour)))
	must(x, Sequence(x.Context(), x.s))
}

// exec changes the database as its administrator could.
func (x *site) exec(statements string) {
	x.Helper()
	driver, source := "pgx", string(x.cfg.Database)
	if source == "" {
		driver, source = "sqlite", filepath.Join(x.cfg.DataDir, "crosstalk.db")+"?_pragma=busy_timeout(10000)"
	}
	db, err := sql.Open(driver, source)
	must(x, err)
	defer db.Close()
	_, err = db.ExecContext(x.Context(), statements)
	must(x, err)
}

func (x *site) key() string {
	signer, err := x.s.Signer()
	must(x, err)
	return signer.PublicKey()
}

func days(from, to int, targets ...string) Options {
	return Options{From: march(from), To: march(to), Targets: targets}
}

// pack writes a pack that must verify, and returns a copy that can be changed.
func (x *site) pack(o Options, earlier ...Earlier) (fstest.MapFS, *summary.Summary) {
	x.Helper()
	dir := x.TempDir()
	sum, err := Write(x.Context(), x.s, o, dir)
	must(x, err)
	entries, err := os.ReadDir(dir)
	must(x, err)
	pack := fstest.MapFS{}
	for _, e := range entries {
		data, err := os.ReadFile(filepath.Join(dir, e.Name()))
		must(x, err)
		pack[e.Name()] = &fstest.MapFile{Data: data}
	}
	if problems := x.problems(pack, earlier...); problems != "" {
		x.Fatalf("a fresh pack does not verify: %s", problems)
	}
	return pack, sum
}

func (x *site) problems(pack fs.FS, earlier ...Earlier) string {
	x.Helper()
	v, err := Verify(x.Context(), pack, x.key(), earlier...)
	must(x, err)
	return strings.Join(v.Problems, "\n")
}

func (x *site) checkpoints() Earlier {
	signed, err := Checkpoints(x.Context(), x.s)
	must(x, err)
	return Earlier{Name: "kept.txt", Text: signed}
}

func wantIn(t testing.TB, what, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%s: got %.600q, want it to hold %q", what, got, want)
	}
}

func openZip(t *testing.T, path string) fs.FS {
	z, err := zip.OpenReader(path)
	must(t, err)
	t.Cleanup(func() { must(t, z.Close()) })
	return z
}
