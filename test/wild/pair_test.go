//go:build wild

package wild

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"crosstalk/internal/testkit/testreal"
)

const tableHead = "| Bug | Faulty release | Direct leaks | `check` says | Fixed release | Direct leaks | `check` says | Outcome |\n" +
	"|---|---|---|---|---|---|---|---|"

// directTrials is how often the direct requests try a bug on each release.
const directTrials = 4

// A pair is a release with a bug, and the release that fixed it.
type pair struct {
	bug           string
	faulty, fixed string
	// start installs and starts a release, and returns its API's base.
	start func(t *testing.T, release string) string
	// leaks tries the bug once without Crosstalk, and reports whether one tenant got
	// the other's secret. It fails the test if the server does not do its ordinary work.
	leaks func(t *testing.T, url string) bool
	// target holds the fields of the config that check is given.
	target fields
}

// A tally is what one release showed.
type tally struct {
	trials, leaks int
	checks        []testreal.Result
}

// run measures both releases and adds the pair's row. A miss does not fail the test.
func (p pair) run(t *testing.T) {
	checks, err := strconv.Atoi(cmp.Or(os.Getenv("CROSSTALK_WILD_CHECKS"), "1"))
	if err != nil || checks < 0 {
		t.Fatalf("CROSSTALK_WILD_CHECKS is %q; give the number of checks for each release", os.Getenv("CROSSTALK_WILD_CHECKS"))
	}
	var faulty, fixed tally
	t.Run("faulty", func(t *testing.T) { faulty = p.measure(t, p.faulty, checks) })
	t.Run("fixed", func(t *testing.T) { fixed = p.measure(t, p.fixed, checks) })

	if faulty.trials > 0 && faulty.leaks == 0 {
		t.Errorf("direct requests did not bring the bug out of %s", p.faulty)
	}
	if fixed.leaks > 0 {
		t.Errorf("direct requests leaked on %s, which should be fixed", p.fixed)
	}
	if fixed.caught() > 0 {
		t.Errorf("check said leak on %s, which is fixed", p.fixed)
	}

	outcome := fmt.Sprintf("Caught in %d of %d", faulty.caught(), len(faulty.checks))
	switch {
	case t.Failed():
		outcome = "**Test failed**"
	case len(faulty.checks) == 0:
		outcome = "Not checked"
	case faulty.caught() == 0:
		outcome = "**Missed**"
	}
	row := fmt.Sprintf("| %s | %s | %s | %s | %s | %s |", p.bug, p.faulty, faulty, p.fixed, fixed, outcome)
	t.Log(row)
	table = append(table, row)
}

// measure gives the direct requests and each check a server of their own, since a
// fault can outlast the requests that set it off.
func (p pair) measure(t *testing.T, release string, checks int) (got tally) {
	t.Run("direct", func(t *testing.T) {
		url := p.start(t, release)
		for range directTrials {
			if p.leaks(t, url) {
				got.leaks++
			}
			got.trials++
		}
	})
	for range checks {
		t.Run("check", func(t *testing.T) {
			got.checks = append(got.checks, testreal.Check(t, testreal.Target(p.start(t, release), p.target)))
		})
	}
	return got
}

func (y tally) caught() (n int) {
	for _, r := range y.checks {
		if r.Verdict == "leak" {
			n++
		}
	}
	return n
}

// String returns the release's two cells of the table.
func (y tally) String() string {
	counts := map[string]int{}
	for _, r := range y.checks {
		said := "`" + r.Verdict + "`"
		if r.Verdict == "suspect" {
			said += " (" + strings.ReplaceAll(strings.Trim(fmt.Sprint(r.Kinds()), "[]"), " ", ", ") + ")"
		}
		counts[said]++
	}
	var verdicts []string
	for _, said := range slices.Sorted(maps.Keys(counts)) {
		verdicts = append(verdicts, fmt.Sprintf("%s ×%d", said, counts[said]))
	}
	return fmt.Sprintf("%d of %d | %s", y.leaks, y.trials, strings.Join(verdicts, ", "))
}
