package canary

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"crosstalk/internal/base/prose"

	"golang.org/x/mod/semver"
)

// safeDisaggregatedSGLang is the first release that does not hand a rejected
// prompt from prefill on to decode.
const safeDisaggregatedSGLang = "0.5.22"

// Pool is the smallest KV pool among the workers, or zero if none told.
func (e Engine) Pool() int {
	least := 0
	for _, w := range e.Workers {
		if w.Pool > 0 && (least == 0 || w.Pool < least) {
			least = w.Pool
		}
	}
	return least
}

// Fingerprint describes the engine by its distinct kinds of worker, so that it
// changes with a rollout and not with scaling, or with the few tokens by which a
// pool differs from one start to the next.
func (e Engine) Fingerprint() string {
	var kinds []string
	for _, w := range e.Workers {
		parts := []string{w.Role, w.Version}
		if w.Pool > 0 {
			parts = append(parts, "pool "+FormatTokens(w.Pool))
		}
		kinds = append(kinds, strings.Join(strings.Fields(strings.Join(parts, " ")), " "))
	}
	slices.Sort(kinds)
	return strings.TrimSpace(string(e.Kind) + " " + strings.Join(slices.Compact(kinds), ", "))
}

// Findings reports a pool smaller than the window, and versions known to leak.
// Each is one finding, however many workers share it.
func (e Engine) Findings(target string, window int, now time.Time) []Finding {
	var findings []Finding
	report := func(kind Kind, faulty func(Worker) bool, summary func(Worker) string) {
		workers := slices.DeleteFunc(slices.Clone(e.Workers), func(w Worker) bool { return !faulty(w) })
		if len(workers) == 0 {
			return
		}
		f := Finding{Kind: kind, Target: target, At: now, Scenario: Capacity, Summary: summary(workers[0])}
		if len(e.Workers) > 1 {
			f.Backend = workers[0].Name
			f.Summary += fmt.Sprintf(" This holds for %d of %d workers.", len(workers), len(e.Workers))
		}
		findings = append(findings, f)
	}
	short := func(tokens int) bool { return 0 < tokens && tokens < window }
	report(CapacityMismatch, func(w Worker) bool { return short(w.Pool) || short(w.Window) }, func(w Worker) string {
		name := strings.TrimSpace(string(e.Kind) + " " + w.Role)
		if !short(w.Pool) {
			return fmt.Sprintf("The %s worker admits %s tokens, and the advertised window is %s.", name, prose.Number(w.Window), prose.Number(window))
		}
		text := fmt.Sprintf("The %s KV pool holds %s tokens, and the advertised window is %s.", name, prose.Number(w.Pool), prose.Number(window))
		if e.Kind == SGLang && w.Version == "" {
			text += " If the worker shards its cache, that is one rank's pool: put it in engine_urls to have all counted."
		}
		return text
	})
	report(UnsafeVersion, func(w Worker) bool {
		return e.Kind == SGLang && w.Role != "" && olderThan(w.Version, safeDisaggregatedSGLang)
	}, func(w Worker) string {
		return fmt.Sprintf("SGLang %s runs prefill and decode apart, which is safe only from %s.", w.Version, safeDisaggregatedSGLang)
	})
	return findings
}

// olderThan compares a Python package's version with a release. Release
// candidates and development builds come before it, and post-releases after. A
// version that cannot be read is not known to be older.
func olderThan(version, release string) bool {
	version = strings.TrimPrefix(version, "v")
	rest := strings.TrimLeft(version, "0123456789.")
	number := "v" + strings.TrimSuffix(strings.TrimSuffix(version, rest), ".")
	if !semver.IsValid(number) || number == "v0.0.0" {
		return false
	}
	order := semver.Compare(number, "v"+release)
	early := rest != "" && !strings.HasPrefix(rest, "post") && !strings.HasPrefix(rest, "+")
	return order < 0 || order == 0 && early
}

// NoteEngine stores a reading. It reports whether the engine changed, and
// whether a rollout has settled: two readings in a row agree, and differ from
// the engine that deep coverage is of.
func (s *State) NoteEngine(e Engine, now time.Time) (changed, settled bool) {
	before, after := s.Engine.Fingerprint(), e.Fingerprint()
	s.Engine = e
	if s.ProbedEngine == "" {
		s.ProbedEngine = after
	}
	if settled = before == after && after != s.ProbedEngine; settled {
		s.ProbedEngine, s.RolloutAt = after, now
	}
	return before != after, settled
}
