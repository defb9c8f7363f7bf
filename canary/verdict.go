package canary

// Verdict is what a probe, a round or a target shows. The zero value counts as
// Blind, so that a result nobody filled in is never a pass.
type Verdict string

// The verdicts, worst first.
const (
	Leak    Verdict = "leak"    // Another probe's marker came back.
	Suspect Verdict = "suspect" // Something that precedes or accompanies leaks.
	Blind   Verdict = "blind"   // The probes could not have seen a leak.
	Pass    Verdict = "pass"    // They could have, and saw none.
)

// Verdicts lists the verdicts, worst first.
func Verdicts() []Verdict { return []Verdict{Leak, Suspect, Blind, Pass} }

// Meaning explains v to a newcomer, in a line that follows its name.
func (v Verdict) Meaning() string {
	return [...]string{
		"the probes could have seen a leak, and saw none",
		"the probes could not have seen a leak, so nothing is known",
		"no leak was seen, but something that often comes with one was",
		"text sent in one request came back in the reply to another",
	}[v.rank()]
}

// Worst returns the worst of its arguments, and Blind when there are none.
func Worst(verdicts ...Verdict) Verdict {
	if len(verdicts) == 0 {
		return Blind
	}
	worst := 0
	for _, v := range verdicts {
		worst = max(worst, v.rank())
	}
	return [...]Verdict{Pass, Blind, Suspect, Leak}[worst]
}

func (v Verdict) rank() int {
	switch v {
	case Pass:
		return 0
	case Suspect:
		return 2
	case Leak:
		return 3
	default:
		return 1
	}
}

// ExitCode is the status with which `crosstalk check` reports v.
func (v Verdict) ExitCode() int {
	return [...]int{0, 4, 3, 1}[v.rank()]
}
