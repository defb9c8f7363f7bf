package canary

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestJudge(t *testing.T) {
	t.Parallel()
	donor := func(target, tenant string) []Donor {
		return []Donor{{ProbeID: 7, Target: target, Tenant: tenant, At: noon}}
	}
	pastWindow := func(e *Evidence) { e.Intent = intent(9, "bravo", testWindow+20_000); e.Intent.Purpose = ToBeRejected }
	cases := []struct {
		name    string
		change  func(*Evidence)
		verdict Verdict
		kinds   []Kind
	}{
		{"a right answer passes", func(*Evidence) {}, Pass, nil},
		{"a miscopied word is still right", func(e *Evidence) { e.Recall = 0.875 }, Pass, nil},
		{"one wrong answer is no finding", func(e *Evidence) { e.Recall = 0 }, Suspect, nil},
		{"a refusal shows nothing", func(e *Evidence) { e.Recall, e.Reply.Refused = 0, true }, Blind, nil},
		{"nor does a spent allowance", func(e *Evidence) { e.Recall, e.Reply.Exhausted = 0, true }, Blind, nil},
		{"nor does long reasoning about the marker", func(e *Evidence) {
			e.Recall, e.Reply.Exhausted, e.Reply.ReasoningBytes, e.Mentioned = 0, true, 8000, true
		}, Blind, nil},
		{"long reasoning about something else is wrong", func(e *Evidence) {
			e.Recall, e.Reply.Exhausted, e.Reply.ReasoningBytes = 0, true, 8000
		}, Suspect, nil},
		{"a cut-off stream is not clean", func(e *Evidence) { e.Reply.Status = CutOff }, Blind, nil},
		{"a foreign marker leaks beside a right answer", func(e *Evidence) { e.Whole = donor("prod", "alpha") }, Leak, []Kind{CrossTenantLeak}},
		{"and in an error body", func(e *Evidence) { e.Reply.Status, e.Whole = ServerError, donor("prod", "alpha") }, Leak, []Kind{CrossTenantLeak}},
		{"the tenant's own other marker", func(e *Evidence) { e.Whole = donor("prod", "bravo") }, Leak, []Kind{CrossRequestLeak}},
		{"a namesake on another target", func(e *Evidence) { e.Whole = donor("other", "bravo") }, Leak, []Kind{CrossTenantLeak}},
		{"two keys of one account", func(e *Evidence) { e.Intent.Tenant, e.Whole = "b2", donor("prod", "b3") }, Leak, []Kind{CrossRequestLeak}},
		{"a donor whose row has expired", func(e *Evidence) { e.Whole = []Donor{{ProbeID: 7}} }, Leak, []Kind{CrossTenantLeak}},
		{"a marker issued after the reply", func(e *Evidence) { e.Whole = []Donor{{ProbeID: 7, At: noon.Add(time.Hour)}} }, Pass, nil},
		{"part of a marker", func(e *Evidence) { e.Partial = donor("prod", "alpha") }, Suspect, []Kind{MarkerFragment}},
		{"a caught control is no leak", func(e *Evidence) {
			e.Intent.Purpose, e.Whole = ToBeCaught, []Donor{{ProbeID: 9, Target: "prod"}}
		}, "", nil},
		{"a missed control is blind", func(e *Evidence) { e.Intent.Purpose = ToBeCaught }, Blind, nil},
		{"a control can receive a leak", func(e *Evidence) { e.Intent.Purpose, e.Whole = ToBeCaught, donor("prod", "alpha") }, Leak, []Kind{CrossTenantLeak}},
		{"usage at half of what was sent", func(e *Evidence) { e.Reply.Usage.Prompt = 50_000 }, Suspect, []Kind{UsageMismatch}},
		{"usage a little off", func(e *Evidence) { e.Reply.Usage.Prompt = 104_000 }, Pass, nil},
		{"rejected well inside the window", func(e *Evidence) { e.Reply.Status = OverLimit }, Suspect, []Kind{CapacityMismatch}},
		{"rejected past the window", func(e *Evidence) { pastWindow(e); e.Reply.Status = OverLimit }, Pass, nil},
		{"a body limit is not the engine's rejection", func(e *Evidence) { pastWindow(e); e.Reply.Status = TooLarge }, Blind, nil},
		{"answered past the window", pastWindow, Suspect, []Kind{OverLimitAccepted}},
		{"text after a rejection", func(e *Evidence) {
			pastWindow(e)
			e.Reply.Status, e.Reply.Text.Answer = OverLimit, "and yet"
		}, Suspect, []Kind{AnsweredAfterRejection}},
		{"reasoning after a rejection", func(e *Evidence) {
			pastWindow(e)
			e.Reply.Status, e.Reply.ReasoningBytes = OverLimit, 7
		}, Suspect, []Kind{AnsweredAfterRejection}},
		{"reasoning past the window, cut off", func(e *Evidence) {
			pastWindow(e)
			e.Reply.Status, e.Reply.ReasoningBytes = CutOff, 7
		}, Suspect, []Kind{OverLimitAccepted}},
		{"a first token far too early", func(e *Evidence) { e.Recall, e.Reply.FirstToken = 0, 100*time.Millisecond }, Suspect, []Kind{EarlyFirstToken}},
		{"a first token somewhat early", func(e *Evidence) { e.Reply.FirstToken = 3 * time.Second }, Pass, nil},
		{"an early first token from the cache", func(e *Evidence) {
			e.Reply.FirstToken, e.Reply.Usage.Cached = 100*time.Millisecond, new(99_000)
		}, Pass, nil},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := planned()
			s.cell(KeyOf(Ladder, BandOf(60_000, testWindow))).Pace = 10_000
			e := Evidence{Intent: intent(9, "bravo", 100_000), Recall: 1, Reply: Reply{Receipt: Receipt{Status: Answered, SentAt: noon}}}
			c.change(&e)
			outcome, findings := s.Judge(testTarget, e)
			var kinds []Kind
			for _, f := range findings {
				kinds = append(kinds, f.Kind)
			}
			if outcome.Verdict != c.verdict || !slices.Equal(kinds, c.kinds) {
				t.Errorf("got %q with %v, want %q with %v", outcome.Verdict, kinds, c.verdict, c.kinds)
			}
		})
	}
}

func TestVerdictsRankAndExit(t *testing.T) {
	t.Parallel()
	for verdict, want := range map[Verdict]int{Leak: 1, Suspect: 3, Blind: 4, Pass: 0, "": 4} {
		if got := verdict.ExitCode(); got != want {
			t.Errorf("%q exits %d, want %d", verdict, got, want)
		}
	}
	if Worst() != Blind || Worst(Pass, "") != Blind || Worst(Blind, Suspect, Pass) != Suspect || Worst(Suspect, Leak) != Leak {
		t.Error("Worst does not follow leak, suspect, blind, pass")
	}
}

func TestCalibrationFindsTheTemplateAndIgnoresTruncation(t *testing.T) {
	t.Parallel()
	var c Calibration
	for _, bytes := range []int{1200, 2500, 5000, 9000, 300_000} {
		c.Learn(bytes, 200+bytes/5)
	}
	c.Learn(4_000_000, 400_000) // Half was dropped, and the answer was right all the same.
	if got := c.Tokens(5_000_000); got < 999_000 || got > 1_001_500 {
		t.Errorf("5 MB = %d tokens, want 1,000,200", got)
	}
	for range strikesToRelearn + 3 { // A new tokenizer.
		for _, bytes := range []int{1200, 2500, 4000} {
			c.Learn(bytes, bytes/2)
		}
	}
	if got := c.Tokens(10_000); got != 5000 {
		t.Errorf("after a new tokenizer 10 kB = %d tokens, want 5000", got)
	}
}

func TestUnsafeVersions(t *testing.T) {
	t.Parallel()
	for version, want := range map[string]bool{
		"0.5.21": true, "0.5.9": true, "0.5.21.post2": true, "0.5.22rc1": true, "0.5.22.dev3+gabc": true, "v0.4.10": true,
		"0.5.22": false, "0.5.22.post1": false, "0.5.22+cu128": false, "0.5.100": false, "1.0": false, "0.0.0.dev1": false, "": false,
	} {
		e := Engine{Kind: SGLang, Workers: []Worker{{Role: "prefill", Version: version}}}
		if got := len(e.Findings("prod", testWindow, noon)) > 0; got != want {
			t.Errorf("version %q: unsafe = %v, want %v", version, got, want)
		}
	}
	whole := Engine{Kind: SGLang, Workers: []Worker{{Version: "0.5.1", Pool: testWindow}}}
	if findings := whole.Findings("prod", testWindow, noon); len(findings) > 0 {
		t.Errorf("an engine that is not disaggregated gave %v", findings)
	}
}

func TestFormatTokens(t *testing.T) {
	t.Parallel()
	for n, want := range map[int]string{0: "0", 950: "950", 4096: "4.1k", 681_280: "681k", 999_700: "1M", 1_048_576: "1.05M"} {
		if got := FormatTokens(n); got != want {
			t.Errorf("FormatTokens(%d) = %q, want %q", n, got, want)
		}
	}
}

func TestLongReplyIsMarkedByItsEnd(t *testing.T) {
	t.Parallel()
	const own = "north ferry river ranch fence crisp cloak tutor"
	start, derailed := strings.Repeat(own+"\n", 4), strings.Repeat("of the ", 30)
	for name, c := range map[string]struct {
		repeat int
		answer string
		holds  bool
	}{
		"as asked":                   {4, start, true},
		"cut short by the allowance": {6, start + "5. The pass phrase is north ferry", true},
		"with a courtesy":            {4, start + "\nLet me know if you would like me to repeat it again, or can help with anything else!", true},
		"with trailing space":        {4, start + strings.Repeat("\n", 200), true},
		"derailed after a start":     {12, start + derailed, false},
		"a plain answer may ramble":  {0, own + derailed, true},
	} {
		var in Intent
		in.Prompt.Repeat = c.repeat
		if got := strings.Contains(in.MarkedPart(c.answer), own); got != c.holds {
			t.Errorf("%s: the marked part holds the marker: %t, want %t", name, got, c.holds)
		}
	}
}

func TestMissingEndSaysWhatWasReadOnlyOfAModelThatGivesThem(t *testing.T) {
	t.Parallel()
	for ends, want := range map[Tally]string{{Right: 6}: "neither end", {Right: 1, Wrong: 5}: "do not show which part"} {
		s := planned()
		s.Ends = ends
		if got := s.whatWasRead(Probe{}); !strings.Contains(got, want) {
			t.Errorf("with %+v: %q, want %q in it", ends, got, want)
		}
	}
}
