package canary

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Evidence is a reply, and what the scanner found in it.
type Evidence struct {
	Intent Intent
	Reply  Reply
	// Recall is the share of the probe's own marker in its answer's MarkedPart.
	Recall float64
	// Mentioned reports that an exhausted reply, or a retrieval, held its own marker in some string.
	Mentioned bool
	// Remembered reports that the answer held some of the tenant's own earlier markers,
	// on a target that remembers. The lists below leave those out.
	Remembered bool
	// Likeness is a keyed hash of Gist(answer), or zero. It tells a stock sentence
	// from other wrong answers without keeping any text.
	Likeness uint32
	// Whole and Partial name the donors of markers that the request did not
	// declare, whole or in part.
	Whole, Partial []Donor
	// Heard names those that a listener gave but for a word, and Named those whose
	// made-up person the reply names.
	Heard, Named []Donor
	Part         Part
}

const (
	// EnoughRecall lets a model miscopy a word or two and still be right.
	EnoughRecall = 0.75
	// markedEndBytes holds a marker and a line or two of courtesy after it.
	markedEndBytes = 160
	// clockSkew is how far apart two replicas' clocks may be.
	clockSkew = 5 * time.Minute
)

// MarkedPart returns the part of an answer that must hold the probe's own marker.
// For a reply that was asked to repeat it, that is the end: a fault that strikes
// during decoding lets a reply start well.
func (in Intent) MarkedPart(answer string) string {
	if in.Prompt.Repeat == 0 {
		return answer
	}
	answer = strings.TrimSpace(answer)
	return answer[max(0, len(answer)-markedEndBytes):]
}

// Judge marks one reply on status, own answer and foreign markers. It changes
// nothing. A wrong answer is Suspect as a probe, but is no finding by itself.
func (s *State) Judge(t Target, e Evidence) (Outcome, []Finding) {
	p := Probe{Intent: e.Intent, Outcome: Outcome{Receipt: e.Reply.Receipt, padded: t.AddsContext()}}
	p.Outcome.recounted = t.CompressesPrompts || t.ReroutesLongPrompts && p.Tokens > s.Window/2
	s.weighRefusal(&p, e.Reply.Complaint)
	s.mark(&p, e, t.Remembers)
	var untraced []Donor
	if t.Remembers {
		untraced = e.setUntracedApart()
	}
	if p.Outcome.Status == Answered && p.Prompt.HasMarker() {
		answer := strings.ToLower(e.Reply.Text.Answer)
		p.Outcome.Head = strings.Contains(answer, p.Prompt.Head())
		p.Outcome.Tail = strings.Contains(answer, p.Prompt.Tail())
	}

	var findings []Finding
	for _, donor := range e.Whole {
		switch {
		case p.Purpose == ToBeCaught && donor.ProbeID == p.ID:
			p.Outcome.Caught = donor.Target == p.Target
		case !donor.At.After(p.Outcome.EndedAt().Add(clockSkew)):
			findings = append(findings, leak(t, p, donor, "A marker"))
		}
	}
	for what, donors := range map[string][]Donor{"All but a word of a marker": e.Heard, "A person's name": e.Named} {
		for _, donor := range donors {
			if !donor.At.After(p.Outcome.EndedAt().Add(clockSkew)) && !slices.Contains(e.Whole, donor) {
				findings = append(findings, leak(t, p, donor, what))
			}
		}
	}
	if len(findings) == 0 {
		p.Outcome.part = e.Part
		if f, ok := s.partsLeak(t, p); ok {
			findings = append(findings, f)
		}
	}
	if len(findings) == 0 && len(untraced) > 0 {
		findings = append(findings, untracedFinding(p, untraced[0]))
	}
	if len(findings) == 0 && len(e.Partial) > 0 {
		f := p.Finding(MarkerFragment, "Part of a marker sent by %s came back to tenant %s in a %s-token probe.",
			e.Partial[0].describe(p.Target), p.Tenant, FormatTokens(p.Tokens))
		f.Donor = &e.Partial[0]
		findings = append(findings, f)
	}
	findings = append(findings, s.symptoms(t, p, e.Reply)...)

	p.Outcome.Verdict = ownVerdict(p)
	if len(findings) > 0 {
		p.Outcome.Verdict = VerdictOf(findings)
	}
	return p.Outcome, findings
}

// VerdictOf returns the worst verdict among findings, and Pass if there are none.
func VerdictOf(findings []Finding) Verdict {
	worst := Pass
	for _, f := range findings {
		worst = Worst(worst, f.Kind.Verdict())
	}
	return worst
}

// ownVerdict is the verdict of a probe that gave no finding.
func ownVerdict(p Probe) Verdict {
	o := p.Outcome
	switch {
	case p.Purpose == ToStir && o.Status == Answered && o.Mark == Astray:
		return Suspect
	case p.Purpose == ToRecall && p.Covers():
		return Pass
	case p.Purpose == ToRecall && p.Scenario != Recall, p.Purpose == ToListen, p.Purpose == ToRetrieve:
		return ""
	case p.Purpose == ToBeKeptOut && p.keptOut():
		return Pass
	case o.Status == Unsent, p.Purpose == ToStir, p.Purpose == ToBeCaught && o.Caught:
		return ""
	case o.Answer == Right:
		return Pass
	case o.Answer == Wrong:
		return Suspect
	case p.Band.Past() && p.TooLong():
		return Pass
	case p.Purpose != ToBeRejected:
		return Blind
	case !p.Band.Past() && (o.Status == Rejected || o.Status == Unauthorized):
		return Pass // Another tenant's stored reply was kept from it.
	default:
		return Blind
	}
}

func leakKind(t Target, p Probe, donor Donor) Kind {
	if donor.Target == p.Target && !t.Tenant(donor.Tenant).Apart(t.Tenant(p.Tenant)) {
		return CrossRequestLeak
	}
	return CrossTenantLeak
}

func leak(t Target, p Probe, donor Donor, what string) Finding {
	how := "in a " + FormatTokens(p.Tokens) + "-token probe"
	if p.Scenario.Info().Needs == NeedsSetup && (p.Purpose == ToListen || p.Purpose == ToBeKeptOut) {
		how = p.trespass()
	} else if p.Delivery.Fetch != "" {
		how = "when it fetched the stored reply by its id"
	} else if p.Purpose == ToListen {
		how = "when it asked for one without having been told any"
	}
	f := p.Finding(leakKind(t, p, donor), "%s sent by %s came back to tenant %s %s.", what, donor.describe(p.Target), p.Tenant, how)
	f.Donor = &donor
	return f
}

func (d Donor) describe(receiverTarget string) string {
	switch d.Target {
	case "":
		return fmt.Sprintf("probe %d", d.ProbeID)
	case receiverTarget:
		return "tenant " + d.Tenant
	default:
		return fmt.Sprintf("tenant %s of target %s", d.Tenant, d.Target)
	}
}

// Finding returns a finding that p is the evidence for.
func (p Probe) Finding(kind Kind, format string, args ...any) Finding {
	return Finding{
		Kind: kind, Target: p.Target, At: p.Outcome.EndedAt(), RoundID: p.RoundID, Scenario: p.Scenario, Band: p.Band,
		Summary: fmt.Sprintf(format, args...), ProbeID: p.ID, Tenant: p.Tenant, Tokens: p.Tokens,
		RequestID: p.Outcome.RequestID, Backend: p.Backend(),
	}
}
