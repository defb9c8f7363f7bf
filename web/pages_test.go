package web

import (
	"errors"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/marker"
	"crosstalk/canary/prompt"
	"crosstalk/internal/base/config"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

const markup = `"><script>alert(1)</script>`

// recordMarkup stores a finding and a note with markup wherever outside text can go.
func (s *site) recordMarkup() {
	now := time.Now()
	r, err := s.store.BeginCheck(s.t.Context(), s.target, now)
	teststore.Must(s.t, err)
	intents := []canary.Intent{teststore.Intent(r, "alpha", 400, now)}
	teststore.Admit(s.t, s.store, r, s.target, intents, now)
	ended := teststore.Right(s.store, intents[0], markup)
	o := &ended.Probe.Outcome
	o.Verdict, o.RequestID, o.ReplyID, o.Backend, o.Code, o.Finish = canary.Suspect, markup, markup, markup, markup, markup
	r.Kind = canary.ShortRound
	findings := []canary.Finding{ended.Probe.Finding(canary.UsageMismatch, "%s", markup)}
	teststore.Must(s.t, s.store.Record(s.t.Context(), store.Batch{Round: r, Probes: []store.Ended{ended}, Findings: findings}, now))
	for _, form := range []string{"/incidents/1/notes text=", "/silences for=1h&all=true&reason=", "/targets/prod/deploys rollout="} {
		path, body, _ := strings.Cut(form, " ")
		s.expect(303, "POST /ops/crosstalk"+path, body+url.QueryEscape(markup))
	}
}

func TestEveryLinkedPageIsSafeAndUnderTheSubPath(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.reload(func(cfg *config.Config) { cfg.ExternalURL = "https://ops.example/ops/crosstalk" })
	s.leak()
	s.recordMarkup()
	s.reloadError = errors.New(markup)
	links, inline := regexp.MustCompile(` (href|src|action)="([^"#]+)`), regexp.MustCompile(`<style| style=|<script>| on[a-z]+="`)
	seen, queue := map[string]bool{}, []string{"/ops/crosstalk", "/ops/crosstalk/probes?target=" + url.QueryEscape(markup)}
	for ; len(queue) > 0; queue = queue[1:] {
		w := s.send("GET "+queue[0], "")
		body := w.Body.String()
		if w.Code != 200 || !strings.HasPrefix(w.Header().Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s: status %d, headers %v", queue[0], w.Code, w.Header())
		}
		mustLack(t, body, "private&lt;", "private<", "key-of-alpha", "ZgotmplZ")
		if !strings.HasPrefix(w.Header().Get("Content-Type"), "text/html") {
			continue
		}
		if found := inline.FindString(body); found != "" {
			t.Errorf("%s has %s", queue[0], found)
		}
		mustHold(t, body, "The config was not reloaded")
		for _, m := range links.FindAllStringSubmatch(body, -1) {
			link := html.UnescapeString(m[2])
			if path, _, _ := strings.Cut(queue[0], "?"); link[0] == '?' {
				link = path + link
			}
			if !strings.HasPrefix(link, "/ops/crosstalk") {
				t.Errorf("%s links to %s", queue[0], link)
			} else if m[1] != "action" && !seen[link] && !strings.Contains(link, "_tokens=&") && strings.Count(link, "&") != 2 {
				seen[link], queue = true, append(queue, link) // The heat map's rows are all alike, and are left out.
			}
		}
	}
	for _, path := range []string{"/targets/prod?range=1y", "/incidents/2", "/probes/3", "/silences", "/events", "/evidence", "/runbook"} {
		if !seen["/ops/crosstalk"+path] {
			t.Errorf("no link leads to %s", path)
		}
	}
	mustHold(t, s.get("/probes/3"), "&lt;script&gt;") // A proxy may strip the sub-path.
}

func TestAStaleTargetIsNeverGreen(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.pass(s.target, time.Now())
	mustHold(t, s.get("/"), "No leak seen on 1 target", `class="verdict pass"`)
	mustHold(t, s.get("/metrics"), `crosstalk_target_verdict{target="prod",verdict="pass"} 1`)

	s.pass(s.target, time.Now().Add(-3*time.Hour))
	overview := s.get("/")
	mustHold(t, overview, "1 target is blind", "stale", "for 2 h")
	mustLack(t, overview, `class="verdict pass"`, `class="pass"`, "hero pass")
	mustHold(t, s.get("/targets/prod"), "hero blind")
	mustEqual(t, "the API's verdict", fetch[targetDetail](s, "/targets/prod").Verdict, "blind")
	mustHold(t, s.get("/metrics"), `crosstalk_target_verdict{target="prod",verdict="pass"} 0`, `verdict="blind"} 1`)

	s.serve()
	mustHold(t, s.get("/"), "hero blind", "No targets are being probed")
}

func TestOverviewPutsTheWorstFirstAndPages(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	targets := []canary.Target{s.target}
	for i := range targetsPerPage + 1 {
		targets = append(targets, teststore.Target(fmt.Sprintf("fleet-%02d", i)))
	}
	targets[7].Labels = map[string]string{"region": "west"}
	s.serve(targets...)
	s.pass(targets[1], time.Now())
	s.leak()
	shown := func(path string) (names []string) {
		for _, m := range regexp.MustCompile(`<li id="target-([^"]+)`).FindAllStringSubmatch(s.get(path), -1) {
			names = append(names, m[1])
		}
		return names
	}
	mustHold(t, s.get("/"), "1 of 52 targets is leaking", "Cross-tenant leak on prod", `href="?skip=50"`)
	mustEqual(t, "first", shown("/")[:2], "[prod fleet-01]")
	mustEqual(t, "second page", shown("/?skip=50"), "[fleet-50 fleet-00]")
	mustEqual(t, "by label", shown("/?search=region%3Dwest&utm_source=chat"), "[fleet-06]")
	mustEqual(t, "past the end", shown("/?skip=999"), "[]")
}

func TestPagesOfferOnlyWhatTheRoleMayDo(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.leak()
	s.requireTokens()
	for _, path := range []string{"/incidents/1", "/targets/prod", "/probes/2", "/silences"} {
		mustLack(t, s.get(path, as(config.Viewer)), `method="post"`)
		mustLack(t, s.get(path, as(config.Operator)), "/reveal", "/erase", "/legal-hold")
	}
	mustHold(t, s.get("/incidents/1", as(config.Operator)), "/acknowledge", "/retest", "/resolve", "/notes")
	mustHold(t, s.get("/incidents/1", as(config.Investigator)), "/probes/2/reveal", "req-1", "req-2")
}

func TestReplayCommandNamesTheConfigIfThereIsOne(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.leak()
	mustHold(t, s.get("/incidents/1"), "crosstalk replay 2")
	s.reload(func(cfg *config.Config) { cfg.Path = "/etc/cross talk/prod.conf" })
	mustHold(t, s.get("/incidents/1"), "crosstalk replay --config &#39;/etc/cross talk/prod.conf&#39; 2")
}

func TestTheWriteUpLeavesOutWhatPeopleWrote(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.leak()
	s.expect(303, "POST /incidents/1/notes", "text=for+our+eyes")
	text := s.get("/api/v1/incidents/1/write-up")
	mustHold(t, text, "Cross-tenant leak on sim", "700,000 tokens, request req-2", "no earlier clean request")
	mustLack(t, text, "for our eyes", "stranger", s.store.MarkerKey().Spell(1))
}

func TestTheRunbookHasAnAnchorForEveryKind(t *testing.T) {
	t.Parallel()
	page := newSite(t).get("/runbook")
	for _, kind := range canary.Kinds() {
		mustHold(t, page, `<h2 id="`+string(kind)+`">`)
	}
}

func TestAnExcerptShowsTheMarkerWhereverItIs(t *testing.T) {
	t.Parallel()
	spelling := marker.NewKey([]byte("key")).Spell(5)
	specs := []prompt.Spec{{Bytes: 300}, {Bytes: 4_000_000}, {Bytes: 200_000, Form: prompt.Sparse}}
	for shared := 16_150; shared < 16_400; shared += 10 { // Across the border of a read.
		specs = append(specs, prompt.Spec{Bytes: 20_000, SharedBytes: shared})
	}
	for _, spec := range specs {
		spec.Marker = spelling
		e := excerptOf(canary.Probe{Intent: canary.Intent{MarkerID: 5, Prompt: spec}}, true)
		if len(e.Text) > 500 || len(e.Markers) == 0 || e.Pieces()[1].Text != spelling {
			t.Errorf("%+v gives %+v", spec, e)
		}
	}
	if e := excerptOf(canary.Probe{Intent: canary.Intent{Prompt: prompt.Spec{Version: 99}}}, false); e != nil {
		t.Errorf("an unknown generator gives %+v", e)
	}
}

func TestAReplysMarkersAreToldApart(t *testing.T) {
	t.Parallel()
	key := marker.NewKey([]byte("key"))
	loud := strings.ToUpper(key.Spell(1))
	var got []string
	for _, p := range mark(key, "é "+key.Spell(2)+" and "+loud+", again "+loud+".", map[marker.ID]bool{1: true}).Pieces() {
		if p.Marker != nil {
			p.Text = fmt.Sprint("<", p.Marker.ProbeID, " ", p.Marker.Foreign, ">")
		}
		got = append(got, p.Text)
	}
	mustEqual(t, "pieces", strings.Join(got, ""), "é <2 false> and <1 true>, again <1 true>.")
}

func TestTheMatrixNamesDonorsFromElsewhere(t *testing.T) {
	t.Parallel()
	mustEqual(t, "matrix", matrixOf(teststore.Target("prod"), []store.Crossing{
		{DonorTarget: "prod", Donor: "alpha", Receiver: "bravo", Leaks: 3},
		{DonorTarget: "staging", Donor: "alpha", Receiver: "alpha", Leaks: 2},
		{Receiver: "former", Leaks: 1},
	}), "{[alpha bravo former] [{alpha [0 3 0]} {bravo [0 0 0]} {alpha on staging [2 0 0]} {(expired) [0 0 1]}]}")
}
