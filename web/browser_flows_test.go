package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/chromedp/chromedp"

	"crosstalk/canary"
	"crosstalk/internal/base/config"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
	"crosstalk/web"
)

// outage is the pages over teststore.Outage, with nothing probing.
type outage struct {
	tab
	url     string
	db      *store.Store
	targets []canary.Target
	// saves holds up every POST while it is locked.
	saves sync.Mutex
}

func serveOutage(b tab, n int) *outage {
	o := &outage{tab: b, db: teststore.Open(b.t, store.Config{DataDir: b.t.TempDir()})}
	o.targets = teststore.Outage(b.t, o.db, n)
	pages, err := web.New(web.Config{Store: o.db, Config: func() *config.Config { return &config.Config{Targets: o.targets} }})
	teststore.Must(b.t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			o.saves.Lock()
			defer o.saves.Unlock()
		}
		pages.ServeHTTP(w, r)
	}))
	b.t.Cleanup(server.Close)
	o.url = server.URL
	return o
}

func (o *outage) open(path string) { o.do(chromedp.Navigate(o.url + path)) }

// wantRecords checks on which targets a person's events of one type are, newest first.
func (o *outage) wantRecords(of canary.EventType, want string) {
	o.t.Helper()
	events, err := o.db.AuditTrail(o.t.Context(), 0, 500)
	teststore.Must(o.t, err)
	var got []string
	for _, e := range events {
		if e.Type == of && e.Actor == "local" {
			got = append(got, e.Target)
		}
	}
	if fmt.Sprint(got) != want {
		o.t.Errorf("%s is recorded on %v, want %s", of, got, want)
	}
}

func handleAGroup(b tab) {
	o := serveOutage(b, 3)
	o.open("/")
	b.click(`#group-1 a`)
	b.click(`#acknowledge-all button`)
	b.awaitText(`#progress`, "3 acknowledged")
	b.click(`#retest-all summary`)
	b.click(`#retest-all button`)
	b.awaitText(`#progress`, "3 retests asked")
	b.click(`#pause-all summary`)
	b.click(`#pause-all button`)
	b.awaitText(`#resume-all`, "Resume 3 targets")
	b.click(`#resolve-all summary`)
	b.press(`#resolve-all select`, "fix")
	b.click(`#resolve-all button`)
	b.awaitText(`h1`, "All resolved")
	b.click(`#resume-all button`)
	b.awaitText(`#notice`, "Resumed 3 targets.")
	for _, of := range []canary.EventType{canary.Acknowledged, canary.RetestAsked, canary.Paused, canary.Resolved, canary.Resumed} {
		o.wantRecords(of, "[gw-2 gw-1 gw-0]")
	}
}

func tickASelection(b tab) {
	o := serveOutage(b, 3)
	o.open("/incidents")
	b.click(`#incident-2 input`)
	b.click(`#incident-4 input`)
	b.await(`(live.refresh().then(() => document.title = "refreshed"), document.title)`, "refreshed") // Ticks outlast it.
	b.click(`#ticked button`)
	b.click(`#acknowledge-all button`)
	b.awaitText(`#notice`, "Acknowledged 2 incidents.")
	o.wantRecords(canary.Acknowledged, "[apart gw-1]")

	o.open("/targets")
	b.click(`#target-gw-0 a.tag`)
	b.awaitText(`#pause-all`, "Pause 2 targets")
	b.click(`#pause-all summary`)
	b.click(`#pause-all button`)
	b.awaitText(`#notice`, "Paused 2 targets.")
	o.wantRecords(canary.Paused, "[gw-2 gw-0]")
}

func hearFromForms(b tab) {
	o := serveOutage(b, 1)
	o.open("/incidents/1")
	x, y := b.click(`#acknowledge button`)
	b.awaitText(`#state`, "acknowledged")
	b.await(fmt.Sprintf(`document.elementFromPoint(%g, %g).innerText`, x, y), "Acknowledged")
	b.do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))

	o.open("/targets/gw-0")
	for _, want := range []string{"a deep round of gw-0 is queued", "announced already"} {
		b.await(`$("#deploy").open || $("#deploy form").ariaBusy`, "null")
		b.click(`#deploy summary`)
		b.press(`#deploy input`, "v2"+enter)
		b.awaitText(`#notice`, want)
	}

	// The save hangs, and meanwhile someone else pauses the target.
	b.click(`#pause summary`)
	o.saves.Lock()
	release := sync.OnceFunc(o.saves.Unlock)
	defer release()
	b.click(`#pause button`)
	b.awaitText(`#notice`, "Not saved yet")
	teststore.Must(b.t, o.db.SetPaused(b.t.Context(), "gw-0", true, "a colleague", "", time.Now()))
	release()
	b.awaitText(`#notice[data-tone=warning]`, "already paused")
	o.wantRecords(canary.RetestAsked, "[]")
}

func readAnIncidentsHead(b tab) {
	o := serveOutage(b, 1)
	end := func(c canary.Conclusion) {
		c.Kinds = []canary.Kind{canary.CrossTenantLeak}
		teststore.End(b.t, o.db, o.targets[0], time.Now(), store.Aftermath{Conclusion: &c}, func(state *canary.State) {
			state.Faults = []canary.Fault{{Kind: canary.CrossTenantLeak, Scenario: canary.Ladder, Lengths: canary.Band{Low: 676_000}, Tokens: []int{700_000}, Held: true}}
		})
	}
	end(canary.Conclusion{Text: "It starts at 676k tokens. " + canary.HoldNote, Held: true})
	end(canary.Conclusion{Text: "It leaked again.", Retest: canary.RetestFailed})
	o.open("/incidents/1")
	b.awaitText(`#summary`, canary.HoldNote)
	b.awaitText(`#latest-retest`, "The retest failed. It leaked again.")
	b.await(`$("#latest-retest").getBoundingClientRect().bottom < innerHeight`, "true")
	b.click(`#resolve summary`)
	b.press(`#resolve select`, "fix")
	b.click(`#resolve button`)
	b.awaitText(`#state`, "resolved: fixed")
	b.await(`["676k", "held"].map((word) => $("#summary").innerText.includes(word))`, "true,false")
}

func acceptAndWithdraw(b tab) {
	o := serveOutage(b, 0)
	teststore.Find(b.t, o.db, o.targets[0], canary.SharedCache, time.Now())
	until := time.Now().UTC().AddDate(0, 0, 7).Format(time.DateOnly)
	o.open("/incidents/2")
	b.click(`#accept summary`)
	b.await(fmt.Sprintf(`$("#accept [name=until]").value = %q`, until), until)
	b.press(`#accept [name=owner]`, "Platform")
	b.press(`#accept [name=reason]`, "By design"+enter)
	b.awaitText(`#risk`, "Owned by Platform, until "+until)
	b.click(`.withdraw button`)
	b.awaitText(`#risk`, "until local withdrew it")
	o.open("/incidents?unresolved=true")
	b.awaitText(`#incident-3`, "still stands")
}

func writeAPack(b tab) {
	o := serveOutage(b, 2)
	o.open("/evidence")
	// The file is caught here, so that the test leaves none behind.
	b.await(`HTMLAnchorElement.prototype.click = function () { document.title = this.download }`, "function")
	b.click(`[value=gw-0]`)
	b.click(`[value=apart]`)
	b.await(`$("[name=to]").value = "2020-01-01"`, "2020")
	b.click(`#pack button`)
	b.awaitText(`#pack .error`, "before it starts")
	b.await(`$("[name=from]").value = $("[name=to]").value = $("[name=to]").max`, "-")
	b.click(`#pack button`)
	b.await(`document.title`, "crosstalk-evidence-")
	b.await(`performance.getEntriesByType("resource").findLast((r) => r.name.includes("/pack?")).name`, "target=apart&target=gw-0")
}

func findRecords(b tab) {
	o := serveOutage(b, 1)
	const probes = `[...document.querySelectorAll("#list tbody th")].map((th) => th.innerText) + "."`
	o.open("/targets/gw-0")
	b.click(`#heat a:has(rect.leak) rect`)
	b.await(`location.pathname + " " + `+probes, "/probes 2.")
	b.press(`#search input`, "req-3"+enter)
	b.await(`location.pathname + " " + `+probes, "/search 3.")

	o.open("/silences")
	b.press(`#add [name=labels]`, "zone=a")
	b.press(`#add [name=reason]`, "Known to the provider"+enter)
	b.awaitText(`#notice`, "Silence 1 mutes every kind on targets with zone=a")
	b.click(`.brand`)
	b.awaitText(`#silences.banner`, "Known to the provider")

	o.open("/events")
	b.press(`#filter [name=actor]`, "local"+enter)
	b.await(`[...document.querySelectorAll("#list li strong")].map((e) => e.innerText).join() == "Silenced"`, "true")
}
