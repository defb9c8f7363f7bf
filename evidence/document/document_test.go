package document

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"crosstalk/evidence/ledger"
	"crosstalk/evidence/summary"
	"crosstalk/internal/base/prose"
)

// fleet returns a day's report on n clean targets with the longest names allowed.
func fleet(n int, simulated bool) *Document {
	day := ledger.ParseTime("2027-03-01T00:00:00Z")
	s := &summary.Summary{Scope: summary.Scope{From: day, To: day, Made: day + ledger.Day/2}, Result: summary.Pass}
	for i := range n {
		probes, rounds := summary.Probes{Total: 3000, Pass: 3000}, summary.Rounds{Total: 9, Completed: 9, Sighted: 9}
		t := &summary.Target{
			Name: fmt.Sprintf("%s-%02d", strings.Repeat("production", 6), i), Simulated: simulated, Result: summary.Pass,
			Totals: summary.Totals{Scheduled: rounds, Probes: probes}, Days: []*summary.Day{{Start: day, Rounds: rounds, Probes: probes}},
			Bands: []*summary.Band{{High: 512, Probes: probes, Bound: 0.000999, WorstCase: 0.000999}},
			Pairs: []summary.Pair{{Donor: "alpha", Receiver: "bravo", Probes: 1500}},
		}
		t.Configs = []*summary.Config{{Text: []byte(`{"context_tokens":2048,"tenants":[{"name":"alpha","account":"one"},{"name":"bravo","account":"one"}]}`)}}
		t.Events = []summary.Event{{At: day, Type: "paused", Actor: "Łukasz", Text: "泄 " + strings.Repeat("word ", 790) + "ending"}}
		s.Targets, s.Scope.Targets = append(s.Targets, t), append(s.Scope.Targets, t.Name)
	}
	return New(Source{Summary: s, Build: "v1.0.0 linux/amd64", PublicKey: "crosstalk+9fc5401e+ATtqJ7zOtqQtYqOo0CpvDXNlMhV3HeJDpjrASKGLWdop"})
}

func TestReportSaysWhatItDoesNotShow(t *testing.T) {
	for simulated, c := range map[bool]struct{ want, not []string }{
		false: {[]string{
			"A clean period is not proof of isolation", "0.0999% (1 in 1,000)", "Prompt lengths, in tokens: 512–1.02k, 1.02k–2.05k and past 2.05k.",
			"Isolation between accounts.", "(same account)", "Evidence for 1 of 1 target", "No evidence", "It was not over",
		}, []string{"SIMULATED", "<script", "<link", "src="}},
		true: {[]string{"Simulated: this supports no control", "Not supported: simulated"}, []string{"Evidence for"}},
	} {
		html, err := fleet(1, simulated).HTML()
		if err != nil {
			t.Fatal(err)
		}
		for _, want := range c.want {
			if !bytes.Contains(html, []byte(want)) {
				t.Errorf("simulated %t: the report lacks %q", simulated, want)
			}
		}
		for _, not := range c.not {
			if bytes.Contains(html, []byte(not)) {
				t.Errorf("simulated %t: the report holds %q", simulated, not)
			}
		}
	}
}

func TestConclusionIsOnePageAndNoTextIsLost(t *testing.T) {
	if _, err := exec.LookPath("pdftotext"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("pdftotext, from poppler-utils, is not installed")
	}
	pdf, err := fleet(8, true).PDF()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "pdftotext", "-", "-")
	cmd.Stdin = bytes.NewReader(pdf)
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	text := string(out)
	pages := strings.Split(text, "\f")
	if !strings.Contains(pages[0], "Signing key") || !strings.HasPrefix(pages[1], "1. How the test works") {
		t.Errorf("the second page starts %.80q, want the first section", pages[1])
	}
	if got := fmt.Sprint(strings.Count(text, "Łukasz"), strings.Count(text, "[U+6CC4]"), strings.Count(text, "ending")); got != "8 8 8" {
		t.Errorf("names, spelt characters and ends of long notes: %s, want 8 of each", got)
	}
}

func TestFiguresNeverFlatter(t *testing.T) {
	for got, want := range map[string]string{
		share(99_999, 100_000): "99.99%", share(0, 0): "–", rate(1): "no bound", rate(0.395): "39.5%",
		rate(4.28e-7): "0.0000428% (1 in 2,330,000)", span(90_000): "1 d 1 h", span(59): "59 s", prose.Number(1234567): "1,234,567",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
