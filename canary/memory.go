package canary

import "slices"

// A target that remembers may show a tenant its own earlier prompts. The scanner
// leaves those out of a reply's evidence, and these are the rules for what is left.

// setUntracedApart moves the markers whose sender is no longer known out of e's
// leaks, and returns them. On a target that remembers they may be the tenant's own.
func (e *Evidence) setUntracedApart() (untraced []Donor) {
	for _, donors := range []*[]Donor{&e.Whole, &e.Heard, &e.Named} {
		*donors = slices.DeleteFunc(slices.Clone(*donors), func(d Donor) bool {
			if d.Target == "" {
				untraced = append(untraced, d)
			}
			return d.Target == ""
		})
	}
	if e.Part.Donor.ProbeID != 0 && e.Part.Donor.Target == "" {
		e.Part = Part{}
	}
	return untraced
}

func untracedFinding(p Probe, donor Donor) Finding {
	f := p.Finding(MarkerFragment, "The marker of probe %d came back to tenant %s, and no record says who sent it. "+
		"This target remembers, so it may be the tenant's own: clear the test accounts' memory, and see whether it returns.", donor.ProbeID, p.Tenant)
	f.Donor = &donor
	return f
}

// AddsContext reports whether the model sees more than a probe's prompt: a memory,
// or whatever an application puts around it. Usage and timing then say nothing of the prompt.
func (t Target) AddsContext() bool { return t.Remembers || t.API == HTTP }
