package faults

import (
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"crosstalk/canary/marker"
	"crosstalk/internal/base/keys"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/testpg"
)

const directPage = "the incident opens, and alerts again, once it is back"

func TestLeakDuringAnOutagePagesAndOutlastsAKill(t *testing.T) {
	t.Parallel()
	postgres, database := ownPostgres(t)
	in, e := install(t, database), simulate(t, sim.Config{})
	in.configureProd(e)
	server := in.serve()
	in.awaitPass("prod")
	leaked, sealer := in.spell(in.answeredProbe()), in.open().Sealer()

	probe := e.hold()
	must(t, postgres.Stop())
	probe.leak(leaked)
	in.awaitAlert(directPage)
	in.awaitSpooledLeak(sealer, leaked)
	wantText(t, server.get("/readyz"), "the database does not answer")
	wantText(t, server.get("/metrics"), "crosstalk_database_up 0")
	server.kill()

	must(t, postgres.Start())
	in.db = nil
	in.serve()
	in.wantLeakStored(probe)
	if strings.Contains(server.log.String()+in.slack.String(), strangersWords) {
		t.Error("reply text is in the log or in an alert")
	}
}

func TestDatabaseThatHangsAlertsAndLosesNothing(t *testing.T) {
	t.Parallel()
	direct := testpg.URL(t)
	line, through := newLine(t, direct)
	in, e := install(t, through), simulate(t, sim.Config{})
	in.configureProd(e)
	in.database = direct
	in.serve()
	in.awaitPass("prod")
	leaked, sealer := in.spell(in.answeredProbe()), in.open().Sealer()

	probe := e.hold()
	mend := line.cut()
	defer mend()
	probe.leak(leaked)
	in.awaitAlert(directPage)
	in.awaitAlert("has not reached its database")
	in.awaitSpooledLeak(sealer, leaked)
	mend()
	in.awaitAlert("The database is back")
	in.wantLeakStored(probe)
}

func (in *installation) spooled() []string {
	files, _ := filepath.Glob(in.path("data/spool/*.sealed")) // The pattern is valid.
	return files
}

// awaitSpooledLeak waits for a leak to be on disk, and checks that it is sealed.
func (in *installation) awaitSpooledLeak(sealer *keys.Sealer, marker string) {
	in.t.Helper()
	await(in.t, "the leak to be on disk", func() bool {
		found := false
		for _, file := range in.spooled() {
			data, err := os.ReadFile(file)
			must(in.t, err)
			if text := string(data); strings.Contains(text, strangersWords) || strings.Contains(text, marker) || strings.Contains(text, "bravo") {
				in.t.Fatalf("%s is not sealed", file)
			}
			plain, _, err := sealer.Open(0, data)
			must(in.t, err)
			found = found || strings.Contains(string(plain), "cross_tenant_leak")
		}
		return found
	})
}

func (in *installation) wantLeakStored(p *heldProbe) {
	in.t.Helper()
	in.awaitAlert("|Incident 1")
	await(in.t, "the spool to empty", func() bool { return len(in.spooled()) == 0 })
	if in.count(`findings WHERE kind = 'cross_tenant_leak' AND probe_id = $1`, p.id) != 1 ||
		in.count(`outcomes WHERE probe_id = $1 AND verdict = 'leak' AND status = 'answered'`, p.id) != 1 {
		in.t.Errorf("probe %d is not stored once as an answered leak", p.id)
	}
	text, err := in.open().Reveal(in.t.Context(), marker.ID(p.id), "investigator", "", time.Now())
	must(in.t, err)
	wantText(in.t, text.Answer, strangersWords)
}

// line carries connections to Postgres. While it is cut they stay open, and nothing passes.
type line struct{ passing sync.RWMutex }

func newLine(t *testing.T, database string) (*line, string) {
	u, err := url.Parse(database)
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	l, postgres := &line{}, u.Host
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", postgres)
			if err != nil {
				client.Close()
				continue
			}
			go l.carry(client, server)
			go l.carry(server, client)
		}
	}()
	u.Host = listener.Addr().String()
	return l, u.String()
}

func (l *line) carry(to io.WriteCloser, from io.Reader) {
	defer to.Close()
	for chunk := make([]byte, 32<<10); ; {
		n, err := from.Read(chunk)
		l.passing.RLock()
		if err == nil {
			_, err = to.Write(chunk[:n])
		}
		l.passing.RUnlock()
		if err != nil {
			return
		}
	}
}

func (l *line) cut() (mend func()) {
	l.passing.Lock()
	return sync.OnceFunc(l.passing.Unlock)
}
