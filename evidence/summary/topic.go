package summary

import (
	"cmp"
	"maps"
	"slices"

	"crosstalk/canary"
)

// Topic is something that a period can be evidence of.
type Topic string

// The topics.
const (
	Isolation  Topic = "isolation"  // One account's text does not reach another.
	Cache      Topic = "cache"      // Accounts do not share caches.
	OverLimit  Topic = "over_limit" // Prompts past the window are rejected.
	Monitoring Topic = "monitoring" // The schedules ran, and could see.
	SelfTest   Topic = "self_test"  // Planted leaks were caught.
	Response   Topic = "response"   // Incidents were followed through.
	Records    Topic = "records"    // The records are signed and whole.
)

// Support is what a target's period shows on one topic.
type Support struct {
	Tested bool `json:"tested"`
	// Obstacle may say why the cache was not tested although probes were sent.
	Obstacle Obstacle `json:"obstacle,omitempty"`
	// Exceptions are the kinds of finding, the shortfalls and the missed objectives
	// that concern the topic. One that was not tested has none.
	Exceptions []string `json:"exceptions,omitempty"`
}

// Obstacle is why probes could not have found a shared cache.
type Obstacle string

// The obstacles.
const (
	SharingAllowed Obstacle = "sharing_allowed"
	OneAccount     Obstacle = "one_account"
	NoCacheSeen    Obstacle = "no_cache_seen"
)

// Unresolved is the exception of an incident that nobody has ended.
const Unresolved = "unresolved"

// concerned lists the topics that an exception bears on. A kind of finding that is
// not here bears on isolation.
var concerned = map[string][]Topic{
	string(canary.OverLimitAccepted):      {OverLimit},
	string(canary.TruncatedPrompt):        {OverLimit},
	string(canary.AnsweredAfterRejection): {OverLimit, Isolation},
	string(canary.SharedCache):            {Cache},
	string(canary.SharedReplyCache):       {Cache, Isolation},

	string(DaysUncovered):  {Monitoring},
	string(LowCoverage):    {Monitoring},
	string(BlindIncident):  {Monitoring},
	string(NoLongPrompts):  {Isolation},
	string(BandBlind):      {Isolation},
	string(BandUntried):    {Isolation},
	string(BandWrong):      {Isolation},
	string(ControlMissed):  {SelfTest, Isolation},
	string(RecordsExpired): {Isolation, Cache, OverLimit, Monitoring, SelfTest, Response, Records},

	Notify: {Response}, Acknowledge: {Response}, Resolve: {Response}, Unresolved: {Response},
}

func (l *Log) topics() map[Topic]Support {
	t := &l.target
	sees := t.Result != Blind && t.Result != NoData
	topics := map[Topic]Support{
		Isolation:  {Tested: sees && t.betweenAccounts() || t.Findings[string(canary.CrossTenantLeak)] > 0},
		Cache:      l.cacheSupport(),
		OverLimit:  {Tested: slices.ContainsFunc(t.Bands, func(b *Band) bool { return b.band().Past() && b.Probes.Sighted() > 0 })},
		Monitoring: {Tested: t.Scheduled.Sighted > 0},
		SelfTest:   {Tested: t.Controls.Caught+t.Controls.Missed > 0},
		Response:   {Tested: len(t.Incidents) > 0},
		Records:    {Tested: len(t.Days) > 0},
	}
	note := func(exception string, on ...Topic) {
		for _, topic := range on {
			if s := topics[topic]; s.Tested {
				s.Exceptions = append(s.Exceptions, exception)
				topics[topic] = s
			}
		}
	}
	for _, exception := range l.exceptions() {
		if on, ok := concerned[exception]; ok {
			note(exception, on...)
		} else {
			note(exception, Isolation)
		}
	}
	if slices.ContainsFunc(t.Bands, func(b *Band) bool { return b.band().Past() && b.Probes.Leak > 0 }) {
		note(string(Leak), OverLimit)
	}
	return topics
}

func (l *Log) cacheSupport() (s Support) {
	t := &l.target
	if t.Findings[string(canary.SharedCache)] > 0 {
		return Support{Tested: true}
	}
	latest := &Config{}
	if n := len(t.Configs); n > 0 {
		latest = t.Configs[n-1]
	}
	for _, round := range slices.Sorted(maps.Keys(l.cacheTrials)) {
		trial := l.cacheTrials[round]
		if s.Obstacle = trial.obstacle(cmp.Or(trial.config, latest).settings); s.Obstacle == "" {
			return Support{Tested: true}
		}
	}
	return s
}

// exceptions lists all that was amiss in the period.
func (l *Log) exceptions() []string {
	t := &l.target
	all := l.standingKinds()
	if t.Result == Leak && !slices.ContainsFunc(all, isLeak) {
		all = append(all, string(Leak)) // Its finding is another day's, or another target's.
	}
	for _, s := range t.Shortfalls {
		all = append(all, string(s))
	}
	if slices.ContainsFunc(t.Incidents, func(i *Incident) bool { return i.Resolved == nil }) {
		all = append(all, Unresolved)
	}
	return append(all, t.lateSteps()...)
}

// standingKinds lists the kinds of leak and of warning that had a finding, or an
// unresolved incident, in the period.
func (l *Log) standingKinds() []string {
	kinds := slices.Collect(maps.Keys(l.target.Findings))
	for _, i := range l.target.Incidents {
		if i.StoodIn(l.scope) {
			kinds = append(kinds, i.Kind)
		}
	}
	slices.Sort(kinds)
	return slices.DeleteFunc(slices.Compact(kinds), func(kind string) bool { return canary.Kind(kind) == canary.Blindness })
}

func isLeak(kind string) bool { return canary.Kind(kind).Verdict() == canary.Leak }

// lateSteps names the objectives for response times that were missed.
func (t *Target) lateSteps() (names []string) {
	for _, o := range t.Objectives {
		if o.Name != Coverage && o.Of > 0 && !o.Met() {
			names = append(names, o.Name)
		}
	}
	return names
}
