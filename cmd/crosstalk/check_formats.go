package main

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"fmt"

	"crosstalk/canary"
	"crosstalk/internal/app/round"
)

type jsonResult struct {
	Verdict  canary.Verdict `json:"verdict"`
	Probes   int            `json:"probes"`
	Tokens   int64          `json:"tokens"`
	Findings []jsonFinding  `json:"findings"`
	Targets  []jsonTarget   `json:"targets"`
}

type jsonFinding struct {
	canary.Finding
	Accepted *canary.DeclaredAcceptance `json:"accepted,omitempty"`
}

type jsonTarget struct {
	Name        string            `json:"name"`
	Verdict     canary.Verdict    `json:"verdict"`
	Reason      string            `json:"reason,omitempty"`
	Cause       canary.Cause      `json:"cause,omitempty"`
	Window      int               `json:"context_tokens,omitempty"`
	Engine      canary.Engine     `json:"engine,omitzero"`
	Backends    int               `json:"backends_seen,omitempty"`
	Probes      int               `json:"probes"`
	Tokens      int64             `json:"tokens"`
	Coverage    []cellRow         `json:"coverage,omitempty"`
	Conclusions []string          `json:"conclusions,omitempty"`
	Untested    map[string]string `json:"untested,omitempty"`
}

func writeJSON(con *console, reports []*round.Report) error {
	result := jsonResult{Verdict: worstOf(reports), Findings: []jsonFinding{}}
	for _, r := range reports {
		probes, spent := spentIn(r)
		result.Probes, result.Tokens = result.Probes+probes, result.Tokens+spent.Tokens
		for _, f := range r.Findings {
			result.Findings = append(result.Findings, jsonFinding{f, acceptanceOf(r, f.Kind)})
		}
		var cause canary.Cause
		if r.Verdict == canary.Blind {
			cause = cmp.Or(r.Cause, canary.CauseOther)
		}
		result.Targets = append(result.Targets, jsonTarget{
			Name: r.Target.Name, Verdict: r.Verdict, Reason: r.Reason, Cause: cause, Window: r.State.Window, Engine: r.State.Engine,
			Backends: len(r.State.Backends), Probes: probes, Tokens: spent.Tokens,
			Coverage: cellRows(r), Conclusions: r.Conclusions, Untested: r.State.Untested,
		})
	}
	encoder := json.NewEncoder(con.out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Type    canary.Verdict `xml:"type,attr"`
	Message string         `xml:"message,attr"`
}

// add notes one case. A leak or a suspect fails it; blind is an error, as the
// test could not be made.
func (s *junitSuite) add(name string, verdict canary.Verdict, reason string) {
	c := junitCase{Name: name, Class: "crosstalk." + s.Name}
	switch problem := (&junitProblem{Type: verdict, Message: reason}); verdict {
	case canary.Pass:
	case canary.Leak, canary.Suspect:
		c.Failure = problem
		s.Failures++
	default:
		c.Error = problem
		s.Errors++
	}
	s.Tests, s.Cases = s.Tests+1, append(s.Cases, c)
}

func writeJUnit(con *console, reports []*round.Report) error {
	var suites struct {
		XMLName xml.Name     `xml:"testsuites"`
		Suites  []junitSuite `xml:"testsuite"`
	}
	for _, r := range reports {
		suite := junitSuite{Name: r.Target.Name}
		suite.add("verdict", r.Verdict, r.Reason)
		for _, row := range cellRows(r) {
			suite.add(canary.CellKey{Scenario: row.Scenario, Band: row.Band}.String(), row.Verdict, row.Reason)
		}
		for _, of := range findingsByKind(r) {
			if a := acceptanceOf(r, of[0].Kind); a != nil {
				suite.add(string(a.Kind)+" (accepted)", canary.Pass, "")
				suite.Cases[len(suite.Cases)-1].Output = of[0].Summary + "\n" + describeAcceptance(a)
			}
		}
		suites.Suites = append(suites.Suites, suite)
	}
	data, err := xml.MarshalIndent(suites, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(con.out, "%s%s\n", xml.Header, data)
	}
	return err
}
