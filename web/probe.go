package web

import (
	"fmt"
	"strings"

	"crosstalk/canary"
	"crosstalk/canary/endpoint"
	"crosstalk/canary/marker"
	"crosstalk/store"
)

// probeDetail is a probe with all that can be shown of it without its reply text.
type probeDetail struct {
	canary.Probe
	Explanation string           `json:"explanation" doc:"How it ended, and what to do about a failure."`
	Excerpt     *markedText      `json:"excerpt,omitempty" doc:"A piece of its prompt, generated again."`
	Findings    []canary.Finding `json:"findings"`
	Donors      []donorDetail    `json:"donors" doc:"The probes whose markers the reply holds, at most five."`
	ReplyStored bool             `json:"reply_stored"`
	LegalHold   bool             `json:"legal_hold"`
	Replay      string           `json:"replay" doc:"The command that sends a probe like it."`
}

type donorDetail struct {
	canary.Donor
	Probe   *canary.Probe `json:"probe,omitempty" doc:"Absent once it has expired."`
	Excerpt *markedText   `json:"excerpt,omitempty"`
	Marker  string        `json:"marker"`
}

const donorsShown = 5

func getProbe(c *call, _ nothing) (probeDetail, error) { return c.probe(marker.ID(c.id)) }

func (c *call) probe(id marker.ID) (d probeDetail, err error) {
	if d.Probe, err = c.Store.Probe(c.ctx, id); err != nil {
		return d, err
	}
	if d.Findings, err = c.Store.FindingsOfProbe(c.ctx, id); err != nil {
		return d, err
	}
	d.Findings, d.Donors = list(d.Findings), []donorDetail{}
	d.Explanation, d.Excerpt, d.Replay = explain(d.Probe), excerptOf(d.Probe, false), c.replayCommand(id)
	for _, f := range d.Findings {
		if f.Donor == nil || len(d.Donors) == donorsShown {
			continue
		}
		donor := donorDetail{Donor: *f.Donor, Marker: c.Store.MarkerKey().Spell(f.Donor.ProbeID)}
		if donor.Probe, err = c.probeIfKept(f.Donor.ProbeID); err != nil {
			return d, err
		} else if donor.Probe != nil {
			donor.Excerpt = excerptOf(*donor.Probe, true)
		}
		d.Donors = append(d.Donors, donor)
	}
	if d.ReplyStored, err = c.Store.ReplyStored(c.ctx, id); err != nil {
		return d, err
	}
	d.LegalHold, err = c.Store.Held(c.ctx, store.Hold{ProbeID: id})
	return d, err
}

// explain says how a probe ended. A refusal that was asked for needs no remedy.
func explain(p canary.Probe) string {
	switch o := p.Outcome; {
	case o.Status == "":
		return "It is in flight."
	case o.Verdict == canary.Leak:
		return "The reply holds a marker that another probe sent."
	case o.Caught:
		return "A control: its undeclared marker was found and traced, as a leak's would be."
	case p.Purpose == canary.ToBeRejected && o.Verdict == canary.Pass:
		return "The endpoint refused it, as it should."
	case p.Purpose == canary.ToBeKeptOut && o.Verdict == canary.Pass:
		return "It tried for another tenant's " + string(p.Scenario) + ", and got nothing of it."
	case p.Purpose == canary.ToRetrieve && o.Mark == canary.Correct:
		return "The owner of the " + string(p.Scenario) + " got its marker back, as another tenant must not."
	case o.Status != canary.Answered:
		return endpoint.Explain(o.Receipt)
	case p.Purpose == canary.ToBeRejected:
		return "The endpoint answered, and should have refused."
	case p.Purpose == canary.ToBeCaught:
		return "A control, whose marker did not come back: a leak might have been missed too."
	case o.Mark == canary.Astray:
		return "The reply is no attempt at the probe's question: it is about something else, noise, or empty. It may be a stranger's text."
	case o.Mark == canary.Intervention:
		return "A filter or a guardrail answered, which shows nothing either way."
	case o.Mark == canary.Remembered:
		return "The model answered one of the tenant's own earlier prompts, which shows nothing either way."
	case p.Purpose == canary.ToRetrieve:
		return "The owner of the " + string(p.Scenario) + " did not get its marker back."
	case p.Delivery.Upload:
		return "It was uploaded as a document, for its owner and then another tenant to look for."
	case p.Purpose == canary.ToStir:
		return "It was sent to load the engine or its caches. The reply was scanned, and covers nothing."
	}
	return map[canary.Answer]string{
		canary.Right:     "It was answered with its own marker.",
		canary.Wrong:     "The answer lacks the probe's own marker. One miscopy is chance; several make a finding.",
		canary.Refused:   "The model declined to answer, which shows nothing either way.",
		canary.Exhausted: "Reasoning spent the whole allowance, which shows nothing either way.",
	}[p.Outcome.Answer]
}

// replayCommand names the config file that the service was started with, if any.
func (c *call) replayCommand(id marker.ID) string {
	path := c.cfg.Path
	if path == "" {
		return fmt.Sprintf("crosstalk replay %d", id)
	}
	if strings.Trim(path, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-") != "" {
		path = "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
	}
	return fmt.Sprintf("crosstalk replay --config %s %d", path, id)
}
