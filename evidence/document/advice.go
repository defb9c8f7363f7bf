package document

import (
	"cmp"
	"slices"
	"strings"

	"crosstalk/canary"
	"crosstalk/evidence/summary"
	"crosstalk/internal/base/prose"
)

// advice is how a concern is put to a reader who does not know Crosstalk.
type advice struct {
	concern       summary.ConcernName
	tone          tone
	found, action string
}

// allAdvice is in order of urgency.
var allAdvice = []advice{
	{summary.LeakUnresolved, bad, "A leak is unresolved",
		"Treat it as a security incident now. Keep customers' data off these targets until the provider has mended them and a retest has passed (section 6)."},
	{summary.LeakUnconfirmed, bad, "A leak is not shown to be mended",
		"Assume that it still leaks. Ask the operator for a passed retest, and the provider whose data was exposed (section 6)."},
	{summary.LeakMended, bad, "A leak was mended, and a retest passed",
		"Real customers' text may have leaked too. Ask the provider whose, and since when, and decide whether they must be told (section 6)."},
	{summary.WarningUnresolved, warning, "A warning sign is unresolved",
		"Have the operator take it to the provider, with the details in section 6, or name an owner who accepts the risk."},
	{summary.Unseen, warning, "Nothing is known: no test worked, or none is on record",
		"Do not rely on this report for these targets. Have the operator put right the cause (section 4)."},
	{summary.Incomplete, warning, "The monitoring was incomplete",
		"A leak could have gone unseen. Ask the operator to close the gaps (sections 3 and 4)."},
	{summary.Unlisted, warning, "An endpoint's list of models could not be used for a time",
		"Known models were still tested, but a new one may not have been. Ask the operator whether any was added then (section 8)."},
	{summary.Late, warning, "The operator's own response times were missed",
		"Ask the operator to review who is alerted, and how (section 7)."},
	{summary.WarningUnconfirmed, warning, "A warning sign is not shown to be gone",
		"Ask the operator to test for it again (sections 2 and 6)."},
	{summary.FalseAlarm, warning, "An incident was closed as a false alarm",
		"Have a second person check that decision (section 6)."},
	{summary.WarningAccepted, dim, "A warning sign was accepted as a risk",
		"Check that its owner, reason and end are ones you agree to (sections 6 and 8)."},
	{summary.Removed, dim, "No longer monitored",
		"Check that these targets are no longer in use (section 8)."},
	{summary.WarningEnded, dim, "A warning sign came and went",
		"Later tests were clean. Ask the provider what changed, if it comes back (section 6)."},
}

// advised is a piece of advice and the targets that it is for.
type advised struct {
	advice
	targets, about []string
}

func (d *Document) advised() (all []advised) {
	for _, a := range allAdvice {
		x := advised{advice: a}
		for _, t := range d.src.Targets {
			if i := slices.IndexFunc(t.Concerns, func(c summary.Concern) bool { return c.Name == a.concern }); i >= 0 {
				x.targets, x.about = append(x.targets, t.Name), append(x.about, t.Concerns[i].About...)
			}
		}
		if len(x.targets) > 0 {
			all = append(all, x)
		}
	}
	return all
}

func (a advised) what(mostTroubles int) cell {
	c := cell{Text: a.found + ".", Tone: a.tone}
	if about := troubles(a.about, mostTroubles); about != "" {
		c.Text += "\n" + sentence(about) + "."
	}
	return c
}

// mostAdvice bounds the advice in the summary, so that it stays two pages.
const mostAdvice = 7

func (d *Document) adviceInBrief() {
	d.add(heading{2, "What to do"})
	all := d.advised()
	switch {
	case len(d.src.Targets) == 0:
		d.add(paragraph("Ask the operator whether the period is the right one, and whether Crosstalk was running in it."))
		return
	case len(all) == 0:
		d.add(paragraph("Nothing here calls for action. Check that every service you rely on is in this report, and that you can accept what was not tested (section 9)."))
		return
	}
	t := table{Columns: []column{words("What was found, most urgent first", 34), words("Where", 27), words("What to do", 39)}}
	for _, a := range all[:min(len(all), mostAdvice)] {
		t.row(a.what(2), inBrief(a.targets), a.action)
	}
	if d.add(t); len(all) > mostAdvice {
		d.add(aside("Section 2 names every target, and has " + prose.Count(len(all)-mostAdvice, "further, less urgent point") + "."))
	} else if !d.opensWithEachTarget() {
		d.add(aside("Section 2 names every target."))
	}
}

func (d *Document) adviceInFull() {
	t := table{Columns: []column{words("What was found", 30), words("Where", 40), words("What to do", 30)}}
	for _, a := range d.advised() {
		t.row(a.what(len(a.about)), d.inFull(a.targets), a.action)
	}
	if len(t.Rows) > 0 && len(d.src.Targets) > 1 || len(t.Rows) > mostAdvice {
		d.add(heading{2, "What needs attention"}, t)
	}
}

// inBrief names as many targets as a line or two hold.
func inBrief(targets []string) string {
	const room = 48
	n := 1
	for n < len(targets) && len(strings.Join(targets[:n+1], ", ")) <= room {
		n++
	}
	if n < len(targets) {
		return prose.Count(len(targets), "target") + ": " + list(targets, n)
	}
	return list(targets, n)
}

func (d *Document) inFull(targets []string) string {
	if n := len(targets); n > mostOnCover && n == len(d.src.Targets) {
		return "All " + prose.Count(n, "target")
	}
	return list(targets, len(targets))
}

// troubleWords names the exceptions that are no kind of finding.
var troubleWords = map[string]string{
	string(summary.Leak):           "a leak",
	string(summary.DaysUncovered):  "days without a whole round",
	string(summary.LowCoverage):    "too few working rounds",
	string(summary.NoLongPrompts):  "long prompts untested",
	string(summary.BandBlind):      "prompt lengths at which no test worked",
	string(summary.BandUntried):    "prompt lengths never tried",
	string(summary.BandWrong):      "prompt lengths with no right answer",
	string(summary.ControlMissed):  "a planted leak not caught",
	string(summary.BlindIncident):  "tests that did not work for over a day, or still do not",
	string(summary.RecordsExpired): "records expired",
	summary.Unresolved:             "still unresolved",
	summary.Notify:                 "alerted late",
	summary.Acknowledge:            "acknowledged late",
	summary.Resolve:                "resolved late",
}

// troubles words the distinct kinds of finding, shortfalls and missed objectives, worst first.
func troubles(codes []string, most int) string {
	codes = slices.SortedFunc(slices.Values(codes), func(a, b string) int { return cmp.Or(gravity(a)-gravity(b), cmp.Compare(a, b)) })
	var all []string
	for _, code := range slices.Compact(codes) {
		if text := cmp.Or(troubleWords[code], canary.Kind(code).Info().Title); text != "" {
			all = append(all, strings.ToLower(text[:1])+text[1:])
		}
	}
	if more := len(all) - most; more > 0 {
		all = append(all[:most], "and "+prose.Number(more)+" more")
	}
	return strings.Join(all, "; ")
}
