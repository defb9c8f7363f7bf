package canary

// upgrade fills in what a document of an older version lacks. A target that was
// never probed has an empty document of version 1.
func (s *State) upgrade(from int) {
	if from > 1 {
		return
	}
	// Version 1 did not tell wrong answers apart. Any may have been astray, so the
	// model gets that allowance until its new answers have replaced them.
	for _, a := range s.records() {
		a.Record.Astray, a.RecentAstray = a.Record.Wrong, a.Recent
	}
	for i := range s.FollowUps {
		f := &s.FollowUps[i]
		f.Baseline.Astray = f.Baseline.Wrong
		f.Past = f.Baseline
		for _, tokens := range []int{f.Below, f.Above} {
			if tokens > 0 {
				f.Seen = append(f.Seen, Trial{Tokens: tokens, Answers: Tally{Right: 1}})
			}
		}
	}
}
