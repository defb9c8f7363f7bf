package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"crosstalk/canary"
)

// progress shows how a check is going: a bar on a terminal, and elsewhere a line
// for each scenario and each long probe.
type progress struct {
	out io.Writer

	mu          sync.Mutex
	bar         *progressbar.ProgressBar
	done, total int
	// announced holds the target's scenarios and kinds that have had their line.
	announced map[[2]string]bool
}

// longProbeTokens is the length from which a probe is slow enough to get a line.
const longProbeTokens = 100_000

func newProgress(out io.Writer) *progress {
	p := &progress{out: out, announced: map[[2]string]bool{}}
	if f, ok := out.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		p.bar = progressbar.NewOptions(1, progressbar.OptionSetWriter(out), progressbar.OptionShowCount(),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(true), progressbar.OptionSetWidth(24),
			progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionThrottle(50*time.Millisecond))
	}
	return p
}

func (p *progress) planned(target string, probes int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.total += probes
	p.line("%s: about %d probes planned", target, probes)
}

func (p *progress) probe(probe canary.Probe) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done++
	p.total = max(p.total, p.done) // Follow-ups are not in the plan.
	what := fmt.Sprintf("%s: %s, %s tokens, %s", probe.Target, probe.Scenario, canary.FormatTokens(probe.Tokens), probe.Outcome.Status)
	if p.bar != nil {
		p.bar.ChangeMax(p.total + 1) // A full bar would end itself.
		p.bar.Describe(what)
		_ = p.bar.Set(p.done)
	} else if p.first(probe.Target, string(probe.Scenario)) || probe.Tokens >= longProbeTokens {
		p.line("[%d/%d] %s", p.done, p.total, what)
	}
}

func (p *progress) finding(f canary.Finding) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.first(f.Target, string(f.Kind)) {
		p.line("%s: found %s", f.Target, f.Kind)
	}
}

func (p *progress) first(target, subject string) bool {
	key := [2]string{target, subject}
	first := !p.announced[key]
	p.announced[key] = true
	return first
}

func (p *progress) line(format string, args ...any) {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	fmt.Fprintf(p.out, format+"\n", args...)
}

func (p *progress) finish() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
