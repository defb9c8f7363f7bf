package document

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"crosstalk/canary"
	"crosstalk/evidence/ledger"
	"crosstalk/evidence/summary"
)

// day1 is a target's day, and what its report must say.
type day1 struct {
	log    *logOf
	result summary.Result
	// excepted lists the kinds of evidence whose controls have exceptions.
	excepted []support
	// says holds texts by section. Those after a "!" must not be there.
	says map[int][]string
}

func deepRound(settings string, verdict canary.Verdict, reason string, probes ...[]*ledger.Probe) *logOf {
	l := shortRounds(settings, ledger.Day)
	l.round(march1+hour, canary.DeepRound, verdict, reason, slices.Concat(probes...)...)
	return l
}

func days() map[string]day1 {
	wrong := canary.Gap{Cause: canary.CauseWrong}.String()
	astray := canary.Gap{Cause: canary.CauseUnexplained, Detail: "it was no attempt at the question"}.String()
	isolation, monitoring := []support{markerProbes, cacheProbes}, []support{selfTests, schedules}
	outage := shortRounds("", 12*hour)
	outage.round(march1+hour, canary.DeepRound, canary.Pass, "", deepProbes(0, 4000)...)
	return map[string]day1{
		"healthy": {healthy(), summary.Pass, nil, map[int][]string{
			0: {"Nothing here calls for action", "!had not ended"}, 4: {"There were no gaps"}, 9: {"!Prefix", "!Prompt lengths", "!Prompts above", "!budget"},
		}},
		"no cache reported": {deepRound("", canary.Pass, "", deepProbes(0, 0)), summary.Pass, nil, map[int][]string{
			9: {"reported no use of a cache"}, 10: {"Protection of AI caches | Probes between accounts, and of the cache (3) | No evidence"},
		}},
		"sharing allowed": {deepRound(`,"shared_cache_accepted":true`, canary.Pass, "", deepProbes(0, 4000)), summary.Pass, nil, map[int][]string{
			9: {"The configuration allows sharing"},
		}},
		"one account": {deepRound(`,"tenants":[{"name":"alpha","account":"a"},{"name":"bravo","account":"a"}]`, canary.Pass, "", deepProbes(0, 4000)),
			summary.Pass, nil, map[int][]string{9: {"Isolation between accounts.", "two different accounts"}}},
		"outage": {outage, summary.Partial, monitoring, map[int][]string{0: {"The monitoring was incomplete. Too few working rounds."}}},
		"shared cache": {healthy(withIncident(canary.SharedCache, canary.Accepted, false)), summary.Suspect, []support{cacheProbes}, map[int][]string{
			0: {"accepted as a risk"},
		}},
		"over the limit": {healthy(withIncident(canary.OverLimitAccepted, canary.Cleared, false)), summary.Suspect, []support{overflow}, map[int][]string{
			0: {"came and went"}, 6: {"Cleared by itself"},
		}},
		"open leak": {healthy(withIncident(canary.CrossTenantLeak, "", false)), summary.Leak, append(isolation, responses), map[int][]string{
			0: {"A leak is unresolved", "acknowledged late", "stay its own? | No: it leaked"},
		}},
		"leak resolved, never acknowledged": {healthy(withIncident(canary.CrossTenantLeak, canary.Fixed, true)), summary.Leak, isolation, map[int][]string{
			0: {"A leak was mended"}, 7: {"1 of 1 critical incident in time. That includes 1 that nobody acknowledged"},
		}},
		"leak closed without a retest": {healthy(withIncident(canary.CrossTenantLeak, canary.Fixed, false)), summary.Leak, isolation, map[int][]string{
			0: {"A leak is not shown to be mended"},
		}},
		"a false alarm after a leak": {healthy(withIncident(canary.CrossTenantLeak, canary.Fixed, true), withIncident(canary.CrossTenantLeak, canary.FalseAlarm, false)),
			summary.Leak, isolation, map[int][]string{0: {"A leak was mended"}}},
		"false alarm": {healthy(withIncident(canary.WrongAnswer, canary.FalseAlarm, false)), summary.Suspect, isolation, map[int][]string{0: {"second person"}}},
		"warning ended by the config": {healthy(withIncident(canary.UnsafeVersion, canary.Reconfigured, false)), summary.Suspect, isolation, map[int][]string{
			0: {"not shown to be gone"}, 6: {"Configuration changed, not shown to be mended", "!Cleared"},
		}},
		"removed under release 1": {healthy(withIncident(canary.Blindness, canary.Cleared, false), func(l *logOf) {
			l.event(march1+2*hour+hour/10, canary.TargetRemoved, 0, "")
		}), summary.Pass, nil, map[int][]string{0: {"No longer monitored"}, 6: {"Target removed, not shown to be mended", "!Cleared by itself", "!Resolution: cleared"}}},
		"long prompts excluded later": {healthy(func(l *logOf) { l.configure(march1+20*hour, `,"exclude_above":2048`) }), summary.Pass, nil, map[int][]string{
			9: {"Prompts above 2.05k tokens. Section 11 says when.", "!which the operator excluded", "!Prompt lengths"},
		}},
		"long prompts excluded throughout": {deepRound(`,"exclude_above":2048`, canary.Pass, "", deepProbes(0, 0)[:3]), summary.Pass, nil, map[int][]string{
			9: {"Prompts above 2.05k tokens, which the operator excluded.", "!Section 11 says when"},
		}},
		"fumbles": {deepRound("", canary.Blind, wrong, deepProbes(0, 4000), ladder(81, 8192, canary.Pass), ladder(5, 8192, canary.Suspect)), summary.Pass, nil, map[int][]string{
			2: {"Could see includes 1 round that rounds.csv calls blind"}, 4: {"There were no gaps"},
		}},
		"a reply astray": {deepRound("", canary.Blind, astray, deepProbes(0, 4000), ladder(1, 8192, canary.Suspect)), summary.Pass, nil, nil},
		"a length that is always wrong": {deepRound("", canary.Blind, wrong, deepProbes(window, 4000), ladder(2, window, canary.Suspect)), summary.Partial, isolation, map[int][]string{
			3: {"never correctly: 8.19k–16.4k."},
		}},
		"mostly wrong": {deepRound("", canary.Blind, wrong, deepProbes(0, 4000), ladder(9, 8192, canary.Suspect)), summary.Partial, monitoring, map[int][]string{
			4: {"Blind. " + wrong},
		}},
		"a length that is down": {deepRound("", canary.Blind, wrong, deepProbes(window, 4000), ladder(1, window, canary.Blind), ladder(1, 512, canary.Suspect)),
			summary.Partial, append(isolation, monitoring...), map[int][]string{
				3: {"!No deep round"}, 4: {"section 3 counts its 9 clean probes"}, 9: {"Prompt lengths, in tokens: 8.19k–16.4k."},
			}},
		"a length out of the budget": {deepRound("", canary.Blind, "The day's budget does not cover it.", deepProbes(window, 4000)),
			summary.Partial, append(isolation, monitoring...), map[int][]string{3: {"some prompt lengths were never probed"}}},
		"no deep round": {shortRounds("", ledger.Day), summary.Partial, []support{markerProbes}, map[int][]string{0: {"Long prompts untested"}}},
		"blind":         {shortRounds("", 0), summary.Blind, nil, map[int][]string{0: {"Nothing is known"}, 9: {"Everything"}}},
		"no data":       {&logOf{}, summary.NoData, nil, map[int][]string{0: {"Nothing is known"}}},
	}
}

func TestEachDayIsReportedTrulyAndSectionsAgree(t *testing.T) {
	for name, c := range days() {
		t.Run(name, func(t *testing.T) {
			d := reportOn(t, march1+2*ledger.Day, func(int) string { return "prod" }, c.log)
			if d.src.Result != c.result {
				t.Errorf("the result is %s with %v, want %s", d.src.Result, d.src.Targets[0].Shortfalls, c.result)
			}
			for n, texts := range c.says {
				for _, text := range texts {
					if text, not := strings.CutPrefix(text, "!"); strings.Contains(strings.ToLower(d.section(n)), strings.ToLower(text)) == not {
						t.Errorf("section %d holds %q: %t\n%s", n, text, not, d.section(n))
					}
				}
			}
			for _, control := range controlMapping {
				line := lineWith(d.section(10), control.id)
				if want := slices.ContainsFunc(c.excepted, func(s support) bool { return s.name == control.name }); strings.Contains(line, "exceptions") != want {
					t.Errorf("exceptions wanted: %t, in %q", want, line)
				}
			}
			wantAgreement(t, d)
		})
	}
}

// wantAgreement holds the text of one target's sections against one another.
func wantAgreement(t *testing.T, d *Document) {
	t.Helper()
	agree := func(what string, claims ...bool) {
		if slices.Contains(claims, !claims[0]) {
			t.Errorf("the sections disagree on %s: %v", what, claims)
		}
	}
	overview, untested := d.section(0), d.section(9)
	leftOut := func(text string) bool {
		return strings.Contains(untested, text) || strings.Contains(untested, "Everything")
	}
	unanswered := func(question string) bool { return strings.Contains(lineWith(overview, question), "Not tested") }
	noEvidence := func(control string) bool { return strings.HasSuffix(lineWith(d.section(10), control), "No evidence") }

	agree("the cache", leftOut("Prefix:"), unanswered("Were accounts' caches"), noEvidence("CSA AICM AIS-14"))
	agree("isolation", leftOut("Isolation between accounts"), unanswered("Did each account's"), noEvidence("NIST 800-53 r5 SC-4"))
	agree("over-long prompts", leftOut("past 16.4k") || leftOut("which the operator excluded"), unanswered("Were over-long"), noEvidence("OWASP AISVS v1.0-C2.1.4"))
	agree("exceptions to isolation", regexp.MustCompile("Exceptions|No: it leaked").MatchString(lineWith(overview, "Did each account's")),
		strings.Contains(lineWith(d.section(10), "NIST 800-53 r5 SC-4"), "exceptions"))
	x := d.src.Targets[0]
	for _, b := range x.Bands {
		listed := strings.Contains(lineWith(untested, "Prompt lengths"), " "+b.String()) || x.Excludes(b) || strings.Contains(untested, "Everything")
		agree("length "+b.String(), listed, strings.HasPrefix(lineWith(d.section(3), b.String()+" |"), b.String()+" | 0 | 0 | 0 |"))
		if b.Low >= 2048 && b.Probes.Pass > 0 && strings.Contains(overview+d.section(3), "ong prompts") {
			t.Errorf("long prompts are said to be untested, beside clean probes of %s", b)
		}
	}
	inGaps := 0
	for _, g := range x.Gaps {
		inGaps += g.Slots
	}
	agree("coverage and gaps", true, x.Scheduled.Sighted+inGaps == x.Due())
	if x.Result != summary.Pass && strings.Contains(overview, "Nothing here calls for action") {
		t.Errorf("the result is %s, and the reader is told to do nothing", x.Result)
	}
}

func TestEveryConcernAndShortfallHasWords(t *testing.T) {
	for name, c := range days() {
		for _, concern := range reportOn(t, march1+2*ledger.Day, func(int) string { return "prod" }, c.log).src.Targets[0].Concerns {
			if !slices.ContainsFunc(allAdvice, func(a advice) bool { return a.concern == concern.Name }) || strings.Contains(troubles(concern.About, 9), "_") {
				t.Errorf("%s: %+v has no words", name, concern)
			}
		}
	}
}

func TestSummaryIsTwoPagesAtMost(t *testing.T) {
	if _, err := exec.LookPath("pdftotext"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("pdftotext, from poppler-utils, is not installed")
	}
	all := days()
	var varied []*logOf
	for _, name := range slices.Sorted(maps.Keys(all)) {
		varied = append(varied, all[name].log)
	}
	// This one has all that a target can have at once.
	worst := healthy(func(l *logOf) {
		for i, kind := range canary.Kinds() {
			l.incident(kind, []canary.Resolution{"", canary.Fixed, canary.FalseAlarm, canary.Accepted, canary.Cleared}[i%5], false)
		}
		l.configure(march1+20*hour, `,"simulated":true`)
		l.event(march1+21*hour, canary.TargetRemoved, 0, "")
	})
	few := slices.Repeat([]*logOf{worst}, mostOnCover)
	for _, c := range []struct {
		logs       []*logOf
		nameLength int
	}{{few[:2], 63}, {few[:3], 50}, {few, 25}, {few, 63}, {append(slices.Repeat(varied, 8)[:199], worst), 63}} {
		logs := c.logs
		d := reportOn(t, march1+23*hour, func(i int) string {
			return fmt.Sprintf("%.*s-%03d", c.nameLength-4, strings.Repeat("Mammoth-W0", 6), i)
		}, logs...)
		d.blocks = d.blocks[:1+slices.IndexFunc(d.blocks, func(b block) bool { h, ok := b.(heading); return ok && h.Level == 1 })]
		pdf, err := d.PDF()
		if err != nil {
			t.Fatal(err)
		}
		cmd := exec.CommandContext(t.Context(), "pdftotext", "-", "-")
		cmd.Stdin = bytes.NewReader(pdf)
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		pages := strings.Split(string(out), "\f")
		if n := slices.IndexFunc(pages, func(page string) bool { return strings.HasPrefix(page, "1. How the test works") }); n < 1 || n > 2 {
			t.Errorf("the summary of %d targets takes %d pages", len(logs), n)
		}
		for _, want := range []string{"A leak was found", "The period had not ended", "What to do", "A leak is unresolved"} {
			if !strings.Contains(pages[0], want) {
				t.Errorf("with %d targets the first page lacks %q", len(logs), want)
			}
		}
	}
}

func TestAStandInForAListOfModelsIsNotTakenForAnUntestedTarget(t *testing.T) {
	standIn := &logOf{}
	standIn.configure(march1+hour, `,"template":"gw"`)
	standIn.event(march1+2*hour, canary.TargetRemoved, 0, "")
	overview := reportOn(t, march1+2*ledger.Day, func(i int) string { return []string{"gw", "gw.glm"}[i] }, standIn, healthy()).section(0)
	for text, want := range map[string]bool{
		"list of models could not be used": true, "gw (list of models)": true, "Nothing is known": false, "No longer monitored": false, "Not tested on": false,
	} {
		if strings.Contains(overview, text) != want {
			t.Errorf("%q wanted: %t, in:\n%s", text, want, overview)
		}
	}
}
