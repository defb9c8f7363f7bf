package web

import (
	"archive/zip"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"crosstalk/canary"
	"crosstalk/internal/base/config"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

// description checks JSON against the served OpenAPI description.
type description struct {
	t        *testing.T
	paths    object
	compiler *jsonschema.Compiler
}

func describedBy(t *testing.T, s *site) description {
	doc, err := jsonschema.UnmarshalJSON(strings.NewReader(s.get(apiPrefix + "/openapi.json")))
	teststore.Must(t, err)
	// Clients must expect new fields, but a field that is not described is a fault.
	for _, schema := range doc.(object)["components"].(object)["schemas"].(object) {
		schema.(object)["additionalProperties"] = false
	}
	d := description{t, doc.(object)["paths"].(object), jsonschema.NewCompiler()}
	d.compiler.AssertFormat()
	teststore.Must(t, d.compiler.AddResource("urn:api", doc))
	return d
}

// check holds text to one part of an operation, such as "responses/200".
func (d description) check(method, path, part, text string) {
	d.t.Helper()
	pointer := strings.NewReplacer("/", "~1", "{", "%7B", "}", "%7D").Replace(path)
	schema, err := d.compiler.Compile("urn:api#/paths/" + pointer + "/" + strings.ToLower(method) + "/" + part + "/content/application~1json/schema")
	teststore.Must(d.t, err)
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	teststore.Must(d.t, err)
	if err := schema.Validate(value); err != nil {
		d.t.Errorf("%s %s, %s: %v", method, path, part, err)
	}
}

func TestEveryOperationDoesItsJobAsDescribed(t *testing.T) {
	t.Parallel()
	today, nextWeek := time.Now().UTC().Format(time.DateOnly), time.Now().UTC().Add(7*day).Format(time.RFC3339)
	steps := []struct{ request, body, want string }{
		{"GET /me", "", `"name":"local"`},
		{"GET /targets?verdict=leak&search=PRO", "", `"name":"prod"`},
		{"GET /targets/{name}", "", `"window":1048576`},
		{"GET /targets/{name}/trend?range=1y", "", `"donor":"alpha","receiver":"bravo","leaks":1`},
		{"POST /targets/{name}/pause", `{"reason": "Upgrade"}`, `"paused":true`},
		{"POST /targets/{name}/resume", "", `"paused":false`},
		{"POST /targets/pause", `{"all": true}`, `"message":"Paused 1 target.`},
		{"POST /targets/resume", `{"target": ["prod"]}`, `"result":"done"`},
		{"POST /targets/{name}/deploys", `{"rollout": "v2"}`, `"started":true`},
		{"POST /targets/{name}/deploys", `{"rollout": "v2"}`, `"started":false`},
		{"GET /acceptances", "", `"acceptances":[]`},
		{"POST /targets/{name}/acceptances", `{"kind": "shared_cache", "owner": "Platform", "reason": "By design", "until": "` + nextWeek + `"}`, nextWeek},
		{"GET /acceptances", "", `"owner":"Platform"`},
		{"POST /targets/{name}/acceptances/withdraw", `{"kind": "shared_cache"}`, "is withdrawn"},
		{"POST /silences", `{"labels": {"env": "a=b, c"}, "for": "1h", "reason": "Move"}`, `"labels":{"env":"a=b, c"}`},
		{"POST /silences", `{"target": "prod", "until": "` + nextWeek + `", "reason": "Known"}`, `"author":"local"`},
		{"GET /silences", "", `"reason":"Move"`},
		{"GET /incidents/{id}", "", `"silences":[{"id":2,`},
		{"POST /silences/{id}/end", "", `"changed":true`},
		{"GET /silences", "", `"silences":[{"id":2,`},
		{"GET /incidents?unresolved=true&kind=cross_tenant_leak", "", `"state":"open"`},
		{"GET /incidents/{id}/findings", "", `"request_id":"req-2"`},
		{"GET /incidents/{id}/write-up", "", "The marker was sent in: req-1"},
		{"POST /incidents/{id}/acknowledge", "", `"acknowledged_by":"local"`},
		{"POST /incidents/{id}/notes", `{"text": "Looking"}`, `"state":"acknowledged"`},
		{"POST /incidents/{id}/retest", "", `"id":1`},
		{"POST /incidents/acknowledge", `{"id": [1]}`, `"result":"unchanged"`},
		{"POST /incidents/retest", `{"group": 1}`, `"result":"unchanged"`},
		{"GET /incidents/{id}", "", `"retest":true`},
		{"POST /incidents/{id}/resolve", `{"resolution": "fixed"}`, `"resolution":"fixed","verified":false`},
		{"POST /incidents/resolve", `{"id": [1], "resolution": "fixed"}`, `"result":"refused"`},
		{"GET /incidents?unresolved=true", "", `"incidents":[]`},
		{"GET /probes?limit=1", "", `"next":2`},
		{"GET /search?q=req-2", "", `"probe_id":2,"relation":"has_request_id"`},
		{"GET /probes/{id}", "", `"reply_stored":true`},
		{"POST /probes/{id}/reveal", `{"reason": "Triage"}`, `"markers":[{"probe_id":1,"start":34,"end":81,"foreign":true}]`},
		{"POST /incidents/{id}/legal-hold", `{"held": true, "reason": "Counsel"}`, `"held":true`},
		{"GET /probes/{id}", "", `"legal_hold":true`},
		{"POST /incidents/{id}/legal-hold", `{"held": false, "reason": "Over"}`, `"held":false`},
		{"POST /probes/{id}/legal-hold", `{"held": false, "reason": "Over"}`, `"held":false`},
		{"POST /probes/{id}/erase", `{"reason": "Asked to"}`, `"changed":true`},
		{"GET /probes/{id}", "", `"reply_stored":false`},
		{"GET /events?limit=1", "", `"type":"erased"`},
		{"GET /evidence?from=" + today + "&to=" + today, "", "manifest"},
	}
	teststore.Each(t, func(t *testing.T, db *store.Store) {
		s := siteOn(t, db)
		s.pass(s.target, time.Now().Add(-2*time.Minute))
		s.leak()
		d, tried := describedBy(t, s), map[string]bool{}
		run := func(request, body, want string, fill func(string) string) {
			method, target, _ := strings.Cut(request, " ")
			path, _, _ := strings.Cut(target, "?")
			tried[strings.ToLower(method)+path] = true
			w := s.send(method+" "+apiPrefix+fill(target), body)
			if mustHold(t, w.Body.String(), want); w.Code != http.StatusOK {
				t.Fatalf("%s: status %d: %s", request, w.Code, w.Body)
			}
			if body != "" {
				d.check(method, path, "requestBody", body)
			}
			if w.Header().Get("Content-Type") == "application/json" {
				d.check(method, path, "responses/200", w.Body.String())
			}
			d.check(method, path, "responses/default", s.expect(400, method+" "+apiPrefix+pathOf(path)+"?misspelt=1", ""))
		}
		for _, step := range steps {
			run(step.request, step.body, step.want, pathOf)
		}
		s.leak()
		run("POST /incidents/{id}/erase", `{"reason": "Asked to"}`, `"changed":true`, strings.NewReplacer("{id}", "2").Replace)
		s.expect(404, "POST /api/v1/probes/4/reveal", `{"reason": "Triage"}`)

		for path, methods := range d.paths {
			for method := range methods.(object) {
				if !tried[method+path] {
					t.Errorf("%s %s is described and was not tried", method, path)
				}
			}
		}
	})
}

func TestTheManualListsEveryOperationWithItsRole(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../docs/api.md")
	teststore.Must(t, err)
	for _, op := range operations() {
		mustHold(t, string(manual), "| `"+op.method+" "+op.path+"` | "+string(op.role)+" |")
	}
}

func TestBadInputIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	teststore.Each(t, func(t *testing.T, db *store.Store) {
		s := siteOn(t, db)
		s.leak()
		for _, tc := range []struct {
			status              int
			request, body, want string
		}{
			{400, "GET /probes?verdict=green", "", "must be one of leak, suspect, blind, pass"},
			{400, "GET /probes?verdit=leak", "", "is not known; use target"},
			{400, "GET /probes?before=-1", "", "whole number"},
			{400, "GET /probes?round=99999999999999999999", "", "whole number"},
			{400, "GET /probes?limit=501", "", "at most 500"},
			{400, "GET /probes?until=yesterday", "", "such as 2026-09-09"},
			{400, "GET /probes?tenant=a%00b", "", "not valid text"},
			{400, "GET /probes?tenant=a&tenant=b", "", "more than once"},
			{400, "GET /probes?tenant=%zz", "", "not well formed"},
			{200, "GET /probes?min_tokens=4000000000000000000&until=9999-12-31", "", `"probes":[]`},
			{400, "GET /targets/prod/trend?range=2y", "", "15m, 1h"},
			{400, "GET /evidence?from=2026-09-02&to=2026-09-01", "", "before it starts"},
			{400, "GET /evidence?from=2099-01-01&to=2099-01-31", "", "has not begun"},
			{400, "GET /evidence?from=2026-09-01&to=2026-09-01&target=prd", "", "prd"},
			{404, "GET /targets/a%00%ff", "", "not found"},
			{404, "GET /targets/prd/trend", "", "prd"},
			{404, "GET /incidents/seven", "", "no id"},
			{404, "GET /incidents/9/findings", "", "incident 9"},
			{404, "GET /probes/99", "", "probe 99"},
			{404, "GET /nowhere", "", "nothing at this address"},
			{404, "POST /targets/prd/deploys", "", "prd"},
			{404, "POST /silences/9/end", "", "silence 9"},
			{405, "GET /probes/2/reveal", "", "only POST"},
			{400, "POST /probes/2/reveal", `{"reason": " "}`, "reason is required"},
			{400, "POST /probes/2/reveal?reason=why", "", "in the body"},
			{400, "POST /probes/2/legal-hold", `{"reason": "r"}`, "held is required"},
			{400, "POST /incidents/1/resolve", `{"resolution": "cleared"}`, "fixed, false_alarm, accepted"},
			{400, "POST /incidents/1/notes", `{"text": `, "not a JSON object"},
			{400, "POST /incidents/1/notes", `{"text": [[]]}`, "nested"},
			{400, "POST /incidents/1/notes", `{"text": {"a": "b"}}`, "nested"},
			{400, "POST /incidents/1/notes", "text=" + strings.Repeat("x", 4001), "over 4000 characters"},
			{413, "POST /incidents/1/notes", "text=" + strings.Repeat("x", 70_000), "64 KiB"},
			{400, "POST /silences", `{"reason": "r"}`, "either until or for"},
			{400, "POST /silences", `{"reason": "r", "for": "-1h", "all": true}`, "must end in the future"},
			{400, "POST /silences", `{"reason": "r", "for": "1h", "target": ""}`, "leaks included"},
			{400, "POST /silences", "reason=r&for=1h&labels=env", "name=value"},
			{400, "POST /targets/prod/acceptances", "kind=cross_tenant_leak&owner=o&reason=r&until=2099-01-01", "cannot be accepted"},
		} {
			mustHold(t, s.expect(tc.status, strings.Replace(tc.request, " ", " "+apiPrefix, 1), tc.body), tc.want)
		}
		for _, e := range fetch[eventList](s, "/events").Events {
			if e.Actor != canary.System {
				t.Errorf("a refused request left the event %+v", e)
			}
		}
	})
}

func TestARevealIsRecordedAndNeverCached(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.leak()
	s.requireTokens()
	w := s.send("POST /probes/2/reveal", "reason=Triage", as(config.Investigator))
	mustEqual(t, "Cache-Control", w.Header().Get("Cache-Control"), "no-store")
	mustHold(t, w.Body.String(), "&lt;b&gt;private&lt;/b&gt;", ">"+s.store.MarkerKey().Spell(1)+"</mark>")
	e := fetch[eventList](s, "/events", as(config.Viewer)).Events[0]
	mustEqual(t, "event", []any{e.Type, e.Actor, e.Text, e.IncidentID}, "[revealed a investigator Triage 1]")
}

func TestAnEvidencePackDownloadsAsAZip(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	w := s.send("GET /api/v1/evidence?from=2026-09-01&to=2026-09-02&target=", "")
	mustEqual(t, "disposition", w.Header().Get("Content-Disposition"), "attachment; filename=crosstalk-evidence-2026-09-01-2026-09-02.zip")
	_, err := zip.NewReader(strings.NewReader(w.Body.String()), int64(w.Body.Len()))
	teststore.Must(t, err)

	s.handler.(*server).packing <- struct{}{}
	w = s.send("GET /api/v1/evidence?from=2026-09-01&to=2026-09-02", "")
	mustEqual(t, "a second pack at once", []any{w.Code, w.Header().Get("Content-Disposition")}, "[429 ]")
}
