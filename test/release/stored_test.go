package release

import (
	"archive/zip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"crosstalk/canary/marker"
	"crosstalk/evidence"
	"crosstalk/internal/base/config"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

// installation is an unpacked archive that this build has not yet opened.
type installation struct {
	*testing.T
	account
	dir   string
	where store.Config
	db    tables
}

// eachInstallation runs test on what release 1 left in each kind of database.
func eachInstallation(t *testing.T, test func(in installation)) {
	t.Parallel()
	teststore.EachConfig(t, func(t *testing.T, where store.Config) {
		archive, err := zip.OpenReader("testdata/" + filepath.Base(t.Name()) + ".zip")
		must(t, err)
		defer archive.Close()
		in := installation{T: t, dir: where.DataDir, where: where}
		must(t, os.CopyFS(in.dir, archive))
		must(t, json.Unmarshal(in.file("account.json"), &in.account))
		in.where.DataDir = filepath.Join(in.dir, "data")
		if where.Database != "" {
			restore := openTables(t, in.where) // A dump leaves its connection without a search path.
			_, err := restore.Exec(string(in.file("dump.sql")))
			must(t, err)
		}
		in.db = openTables(t, in.where)
		test(in)
	})
}

func (in installation) file(name string) []byte {
	data, err := os.ReadFile(filepath.Join(in.dir, name))
	must(in, err)
	return data
}

func (in installation) open() *store.Store { return teststore.Open(in, in.where) }

// config reads release 1's config as this build does, with new simulators behind it.
func (in installation) config() *config.Config {
	cfg, err := config.Parse("crosstalk.yaml", []byte(newWorld(in.T, string(in.where.Database)).config))
	must(in, err)
	return cfg
}

// verify checks a pack against release 1's public key and its checkpoints.
func (in installation) verify(pack string) *evidence.Verification {
	in.Helper()
	v, err := evidence.Verify(in.Context(), os.DirFS(filepath.Join(in.dir, pack)), strings.TrimSpace(in.PublicKey),
		evidence.Earlier{Name: "checkpoints.txt", Text: in.file("checkpoints.txt")})
	must(in, err)
	if len(v.Problems) > 0 || v.Records == 0 || v.Checkpoints == 0 {
		in.Fatalf("%s has %d records, extends %d checkpoints, and has the problems %q", pack, v.Records, v.Checkpoints, v.Problems)
	}
	return v
}

func TestPromptsRepliesAndMarkersAreAsTheyWere(t *testing.T) {
	eachInstallation(t, func(in installation) {
		s, leaks := in.open(), 0
		holds := func(text string, id marker.ID) bool {
			return slices.ContainsFunc(s.MarkerKey().Scan(text), func(x marker.Sighting) bool { return x.ID == id })
		}
		for _, p := range in.Probes {
			stored, err := s.Probe(in.Context(), p.ID)
			must(in, err)
			prompt, err := io.ReadAll(stored.Prompt.Reader())
			must(in, err)
			if string(prompt) != p.Prompt {
				in.Errorf("the prompt of probe %d prints differently", p.ID)
			}
			if p.MarkerOf > 0 && !holds(p.Prompt, p.MarkerOf) {
				in.Errorf("the marker of probe %d is not recognised", p.ID)
			}
			if donor, err := s.Donor(in.Context(), p.ID); p.MarkerOf == p.ID && (donor.Target != p.Target || donor.Tenant != p.Tenant) {
				in.Errorf("marker %d traces to %+v (%v), want tenant %s of %s", p.ID, donor, err, p.Tenant, p.Target)
			}
			if p.Reply == nil {
				continue
			}
			text, err := s.Reveal(in.Context(), p.ID, "test", "To compare.", in.StoppedAt)
			must(in, err)
			reply := []string{text.Answer}
			for _, f := range text.Fields {
				reply = append(reply, f.Text)
			}
			if !slices.Equal(reply, p.Reply) {
				in.Errorf("the reply to probe %d is %q, want %q", p.ID, reply, p.Reply)
			}
			if p.Donor > 0 && holds(strings.Join(reply, "\n"), p.Donor) {
				leaks++
			} else if p.Donor > 0 {
				in.Errorf("the reply to probe %d no longer shows marker %d", p.ID, p.Donor)
			}
		}
		if leaks == 0 {
			in.Error("the archive holds no leak")
		}
	})
}
