//go:build real

package release

import (
	"bytes"
	"flag"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

var release1 = flag.String("release1", "", "release 1's binary; scripts/release1.sh builds it")

// program is a binary with a folder of its own, which holds its config.
type program struct {
	t           *testing.T
	binary, dir string
}

func newProgram(t *testing.T, binary, config string) program {
	if binary == "" {
		t.Fatal("run this through scripts/release1.sh, which builds release 1")
	}
	p := program{t: t, binary: binary, dir: t.TempDir()}
	must(t, os.WriteFile(filepath.Join(p.dir, "crosstalk.yaml"), []byte(config), 0o600))
	return p
}

func (p program) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.t.Context(), p.binary, args...)
	cmd.Dir, cmd.Env = p.dir, []string{"CROSSTALK_CONFIG=crosstalk.yaml"}
	return cmd
}

// run returns the output of a command that must succeed.
func (p program) run(args ...string) string {
	p.t.Helper()
	cmd := p.command(args...)
	cmd.Stderr = p.t.Output()
	out, err := cmd.Output()
	must(p.t, err)
	return string(out)
}

// server is one run of `crosstalk serve`.
type server struct {
	program
	cmd *exec.Cmd
	url string
}

func (p program) serve() *server {
	s := &server{program: p, cmd: p.command("serve")}
	log, err := os.Create(filepath.Join(p.dir, "log"))
	must(p.t, err)
	defer log.Close()
	s.cmd.Stderr = log
	must(p.t, s.cmd.Start())
	p.t.Cleanup(func() {
		_ = s.cmd.Wait() // The test's context has killed it, if it was not stopped.
		if p.t.Failed() {
			p.t.Logf("the log of %s:\n%s", p.binary, s.log())
		}
	})
	await(p.t, "the server to start", func() bool {
		if m := servingAt.FindStringSubmatch(s.log()); m != nil {
			s.url = m[1]
		} else if strings.HasPrefix(s.log(), "crosstalk:") {
			p.t.Fatal("the server did not start")
		}
		return s.url != ""
	})
	return s
}

var servingAt = regexp.MustCompile(`msg=serving url=(\S+)`)

func (s *server) log() string {
	text, err := os.ReadFile(filepath.Join(s.dir, "log"))
	must(s.t, err)
	return string(text)
}

func (s *server) stop() {
	must(s.t, s.cmd.Process.Signal(syscall.SIGTERM))
	must(s.t, s.cmd.Wait())
}

// post returns the reply to an API call that must succeed.
func (s *server) post(path, body string) []byte {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.url+"/api/v1"+path, strings.NewReader(body))
	must(s.t, err)
	request.Header = http.Header{"Authorization": {"Bearer token-of-the-recorder"}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	must(s.t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	must(s.t, err)
	if response.StatusCode != http.StatusOK {
		s.t.Fatalf("POST %s: %s %s", path, response.Status, bytes.TrimSpace(reply))
	}
	return reply
}
