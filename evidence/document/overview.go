package document

import (
	"fmt"
	"slices"
	"strings"

	"crosstalk/canary"
	"crosstalk/evidence/summary"
	"crosstalk/internal/base/prose"
)

// overview is the summary that opens a report: at most two pages however many targets
// there are, for a reader who has never seen Crosstalk.
func (d *Document) overview() {
	d.add(paragraph("Many customers share the machines behind an AI service, and a fault there can show one customer's text to another: a leak. " +
		"Crosstalk tests for that. It sends made-up secrets from separate test accounts, and searches each reply for the other requests' secrets. " +
		"Each service tested is a target, each test request a probe, and each batch of probes a round. The operator runs Crosstalk, and the provider runs the service."))
	d.simulatedBanner()
	r := results[rank(d.src.Result)]
	d.add(banner{r.tone, r.headline, d.verdict()})
	if scope := d.src.Scope; d.src.Unfinished {
		d.add(banner{dim, "The period had not ended", "This report covers it only up to " + stamp(scope.Made) + " UTC. Ask for a new one after " + day(scope.To) + "."})
	}
	d.adviceInBrief()
	if len(d.src.Targets) > 0 {
		d.add(heading{2, "Results"}, d.fleetTable(), heading{2, "What the tests show"}, d.questionsTable())
		d.add(bullets{d.roundsLine(), d.controlsLine(), d.incidentsLine(), d.objectivesLine(),
			"A clean period is not proof of isolation. It sets an upper limit on how often these tests leak (section 3), and says nothing of " +
				"what was not tested (section 9), such as logs, storage and training data."})
	}
	d.add(d.parameters())
}

// models leaves out the stand-ins for lists of models.
func (d *Document) models() []*summary.Target {
	return d.where(func(t *summary.Target) bool { return !t.StandIn })
}

// among names some of the targets.
func (d *Document) among(targets []*summary.Target) string {
	switch all := len(d.src.Targets); {
	case len(targets) == 1 && all == 1:
		return targets[0].Name
	case len(targets) == 1:
		return targets[0].Name + ", one of " + prose.Count(all, "target")
	case len(targets) == all:
		return "all " + prose.Count(all, "target")
	default:
		return prose.Number(len(targets)) + " of " + prose.Count(all, "target")
	}
}

func (d *Document) verdict() string {
	s, those := d.src.Summary, d.behindResult()
	where, looked := d.among(those), prose.Count(s.Probes.Sighted(), "probe")
	switch s.Result {
	case summary.Leak:
		return d.leakVerdict(those)
	case summary.Suspect:
		return "Signs that come before leaks, or along with them, showed on " + where + ". No test secret came back whole in the " + looked + " that could have shown one."
	case summary.NoData:
		if slices.ContainsFunc(s.Targets, func(t *summary.Target) bool { return t.Expired > 0 }) {
			return "The period's records have expired. This report shows nothing about isolation."
		}
		return "No round and no probe is recorded. This report shows nothing about isolation."
	case summary.Blind:
		return "No round got the working replies that it needed. This report shows nothing about isolation."
	case summary.Partial:
		return "No leak showed in the " + looked + " that could have shown one. The monitoring fell short on " + where + "."
	default:
		return "No leak showed in the " + looked + " that could have shown one, on " + where + ". Testing ran on every day covered."
	}
}

func (d *Document) leakVerdict(leaking []*summary.Target) string {
	here := d.where(func(t *summary.Target) bool { return leaks(t.Totals) > 0 })
	var text string
	switch {
	case len(here) > 0:
		text = fmt.Sprintf("Text sent in one request came back in the reply to another, in %s on %s.", prose.Count(leaksOn(here), "probe"), d.among(here))
		if more := len(leaking) - len(here); more > 0 {
			text += " " + prose.Count(more, "other target") + " had an earlier leak still unresolved, or leaked into another target."
		}
	case slices.ContainsFunc(leaking, (*summary.Target).LeakedOut):
		return "Text sent to " + inBrief(names(d.where((*summary.Target).LeakedOut))) +
			" came back in a reply from a target that this report does not cover. Section 6 says when, and from which."
	default:
		text = "A leak that was found earlier was still unresolved in this period, on " + d.among(leaking) + "."
	}
	open := d.where(func(t *summary.Target) bool {
		return slices.ContainsFunc(t.Concerns, func(c summary.Concern) bool { return c.Name == summary.LeakUnresolved })
	})
	if len(open) > 0 {
		text += " When this report was made, it was unresolved on " + prose.Count(len(open), "target") + "."
	}
	return text
}

func leaksOn(targets []*summary.Target) (n int) {
	for _, t := range targets {
		n += leaks(t.Totals)
	}
	return n
}

// opensWithEachTarget reports whether the opening pages have room for a row for each target.
func (d *Document) opensWithEachTarget() bool {
	const room = 150 // Long names take several lines.
	return len(d.src.Targets) <= mostOnCover && (d.src.Format == 0 || len(strings.Join(names(d.src.Targets), "")) <= room)
}

// fleetTable has a row for each target, or if they are many, for each result.
func (d *Document) fleetTable() table {
	if d.opensWithEachTarget() {
		return d.resultsTable(d.worstFirst())
	}
	t := table{Columns: []column{words("Result", 32), figures("Targets", 13), figures("Coverage", 14), figures("Probes", 17), figures("Leaks", 11), figures("Incidents", 13)}}
	cells := func(name any, targets []*summary.Target) []any {
		var sighted, due, probes, incidents int
		for _, x := range targets {
			sighted, due, probes, incidents = sighted+x.Scheduled.Sighted, due+x.Due(), probes+x.Probes.Total, incidents+len(x.Incidents)
		}
		return []any{name, len(targets), share(sighted, due), probes, alarming(leaksOn(targets), bad), incidents}
	}
	for _, r := range results {
		if those := d.where(func(x *summary.Target) bool { return x.Result == r.result }); len(those) > 0 {
			t.row(cells(cell{r.short, r.tone, true}, those)...)
		}
	}
	t.total(cells("All", d.src.Targets)...)
	return t
}

// questions puts topics in a reader's words. none is what to say without evidence.
var questions = []struct {
	topic      summary.Topic
	text, none string
}{
	{summary.Isolation, "Did each account's text stay its own?", "Not tested"},
	{summary.Cache, "Were accounts' caches kept apart?", "Not tested"},
	{summary.OverLimit, "Were over-long requests refused?", "Not tested"},
	{summary.Monitoring, "Did the tests run on schedule?", "No scheduled round worked"},
	{summary.SelfTest, "Were leaks planted on purpose caught?", "Not tested"},
	{summary.Response, "Were incidents followed through?", "No incident"},
}

func (d *Document) questionsTable() table {
	t := table{Columns: []column{words("Question", 33), words("Answer", 33), words("Exceptions", 34)}}
	models := d.models()
	if len(models) == 0 {
		models = d.src.Targets
	}
	for _, q := range questions {
		s, all := standingOn(models, q.topic), len(models)
		leaked := len(d.where(func(x *summary.Target) bool {
			return slices.Contains(x.Topics[q.topic].Exceptions, string(canary.CrossTenantLeak))
		}))
		var answer cell
		for _, part := range []struct {
			text string
			n    int
			tone tone
		}{{"No: it leaked", leaked, bad}, {"Exceptions", s.excepted - leaked, warning}, {q.none, all - s.tested, dim}, {"Yes, as far as tested", s.tested - s.excepted, good}} {
			switch {
			case part.n == all:
				answer = cell{Text: part.text, Tone: part.tone}
			case part.n > 0 && answer.Text == "":
				answer = cell{Text: part.text + " on " + prose.Count(part.n, "target") + ".", Tone: part.tone}
			case part.n > 0:
				answer.Text += " " + part.text + " on " + prose.Number(part.n) + "."
			}
		}
		t.row(q.text, answer, sentence(troubles(s.exceptions, 2)))
	}
	return t
}
