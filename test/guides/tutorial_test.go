package guides

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
)

// A step is a block of commands, and the block of output under it if there is one.
var step = regexp.MustCompile("(?s)```sh\n(.*?)\n```\n(?:\n```text\n(.*?)\n```)?")

func TestTutorialGivesTheOutputThatItShows(t *testing.T) {
	t.Parallel()
	term, posted := newTerminal(t), &screen{}
	slack := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(posted, r.Body)
		_, _ = io.WriteString(w, "ok")
	}))
	t.Cleanup(slack.Close)
	term.env = append(term.env, "SLACK_WEBHOOK_URL="+slack.URL+"/hook")
	// The tutorial leaves its ports to the defaults, which may be taken here. And only a
	// simulator that copies is sure to give the kind of leak that it shows.
	sim, ui, demo := freeAddress(t), freeAddress(t), freeAddress(t)
	ports := strings.NewReplacer("127.0.0.1:8000", sim, "127.0.0.1:8080", ui,
		"crosstalk demo", "crosstalk demo --listen "+demo, "crosstalk sim", "crosstalk sim --mode copy --listen "+sim,
		">> crosstalk.yaml", ">> crosstalk.yaml; echo 'listen: "+ui+"' >> crosstalk.yaml")

	steps := step.FindAllStringSubmatch(read(t, "../../docs/tutorial.md"), -1)
	if len(steps) < 10 {
		t.Fatalf("found %d steps", len(steps))
	}
	for _, s := range steps {
		commands, shown := ports.Replace(s[1]), s[2]
		switch {
		case strings.HasSuffix(commands, "# runs until Ctrl-C"):
			t.Run("demo", func(t *testing.T) {
				t.Parallel()
				out := newTerminal(t).start(commands)
				eventually(t, func() error { return shows(out.String(), shown) })
			})
		case strings.HasSuffix(commands, "# leave it running"):
			out := term.start(commands)
			eventually(t, func() error { return shows(out.String(), shown) })
		case commands == "crosstalk incident list":
			eventually(t, func() error { return shows(term.run(commands), shown) })
		default:
			must(t, shows(term.run(commands), shown))
		}
	}
	for _, message := range []string{"DRILL: a test page", "Do first: Treat it as a security incident", "Resolved: Cross-"} {
		eventually(t, func() error { return holds(posted.String(), message) })
	}
}

// run keeps what the commands export, as a shell would.
func (term *terminal) run(commands string) string {
	term.t.Helper()
	for line := range strings.Lines(commands) {
		if variable, ok := strings.CutPrefix(strings.TrimSpace(line), "export "); ok {
			term.env = append(term.env, variable)
		}
	}
	cmd, out := term.command("set -e\n" + commands)
	if err := cmd.Run(); err != nil {
		term.t.Fatalf("%s: %v\n%s", commands, err, out)
	}
	return out.String()
}

var (
	number = regexp.MustCompile(`\d([\d.,]*\d)?(k|M|m?s|Z)?\b`)
	spaces = regexp.MustCompile(` +`)
)

// shows checks that got has the lines of shown in order, whatever their numbers and alignment.
func shows(got, shown string) error {
	blur := func(text string) string { return spaces.ReplaceAllString(number.ReplaceAllString(text, "#"), " ") }
	rest := blur(got)
	for line := range strings.Lines(shown) {
		var found bool
		if _, rest, found = strings.Cut(rest, strings.Trim(blur(line), "… \n")); !found {
			return fmt.Errorf("the tutorial shows %q, which is not in:\n%s", line, got)
		}
	}
	return nil
}
