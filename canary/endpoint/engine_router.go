package endpoint

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"crosstalk/canary"
)

// SGLang has two Rust routers, sglang-router and its successor smg. Both list their
// workers at /workers, which may need a key of its own, and collect their metrics at
// /engine_metrics, which needs none. For server info, smg relays one worker's, and
// sglang-router has a stub.

// routed is what a router says of one worker.
type routed struct {
	canary.Worker
	model  string
	window int
}

// routerWorkers reads a router whose server info is info. relayed is the worker in that, if any.
func routerWorkers(ctx context.Context, p *place, info *node, relayed canary.Worker) []canary.Worker {
	found := readRouter(ctx, p)
	stub := info.get("router_manager").isTrue()
	if !stub && relayed.Pool == 0 && !slices.ContainsFunc(found, func(w routed) bool { return w.Pool > 0 || w.Version != "" }) {
		return nil // Nothing shows that SGLang is behind it.
	}
	status := p.get(ctx, "/workers").failure.HTTPStatus
	p.router = canary.Router{DropsSalt: stub, Locked: status == http.StatusUnauthorized || status == http.StatusForbidden}
	if len(found) == 0 && (relayed.Pool > 0 || p.router.Locked) {
		return []canary.Worker{relayed}
	}

	var workers []canary.Worker
	for _, w := range found {
		workers, p.gauged[w.Name] = append(workers, w.Worker), true
	}
	if model := info.get("served_model_name").str(); relayed.Pool == 0 || model != "" && model != found[0].model && found[0].model == p.client.target.Model {
		return workers
	}
	var alike []int
	for i, w := range workers {
		if w.Role == relayed.Role && (w.Version == "" || w.Version == relayed.Version) && (w.Pool == 0 || w.Pool == reportedPool(info)) {
			alike = append(alike, i)
		}
	}
	if len(alike) != 1 {
		return append(workers, relayed) // Which of them it is cannot be told.
	}
	relayed.Name = workers[alike[0]].Name
	workers[alike[0]], p.gauged[relayed.Name] = relayed, false
	return workers
}

// readRouter joins a router's list with its metrics, either of which may be missing.
// Where some workers serve the target's model by name, the others are left out.
// Addresses serve as names, and are never called.
func readRouter(ctx context.Context, p *place) []routed {
	byName := map[string]routed{}
	for i, entry := range p.get(ctx, "/workers").json.get("workers").items() {
		if runtime := entry.get("runtime_type").str(); runtime != "" && !strings.EqualFold(runtime, "sglang") {
			continue
		}
		labels := cmp.Or(entry.get("labels"), entry.get("metadata"))
		w := routed{Worker: p.worker(labels.get("version").str(), 0), model: entry.get("model_id").str(), window: labels.get("max_model_len").count()}
		for _, model := range entry.get("models").items() {
			w.window = cmp.Or(w.window, model.get("context_length").count())
		}
		w.Role = sglangRole(entry.get("worker_type").str())
		w.Name = cmp.Or(p.workerName(entry.get("url").str()), "worker-"+strconv.Itoa(i))
		byName[w.Name] = w
	}

	metrics := p.get(ctx, "/engine_metrics").body
	eachGauge := func(name string, note func(w *routed, value int)) {
		for _, s := range samples(metrics, "sglang:"+name, "sglang_"+name) {
			name := cmp.Or(p.workerName(s.labels["worker_addr"]), "worker")
			w := byName[name]
			w.Name, w.Role, w.model = name, cmp.Or(w.Role, sglangRole(s.labels["engine_type"])), cmp.Or(w.model, s.labels["model_name"])
			note(&w, parseCount(s.value))
			byName[name] = w
		}
	}
	eachGauge("max_total_num_tokens", func(w *routed, tokens int) { w.Pool = smallest(w.Pool, tokens) })
	eachGauge("context_len", func(w *routed, tokens int) { w.window = cmp.Or(w.window, tokens) })

	// A router's own order changes from call to call.
	found := slices.SortedFunc(maps.Values(byName), func(a, b routed) int { return cmp.Compare(a.Name, b.Name) })
	// Prefill and decode may know one model by different names, so each role is taken by itself.
	model, named := p.client.target.Model, map[string]bool{}
	for _, w := range found {
		named[w.Role] = named[w.Role] || w.model == model
	}
	return slices.DeleteFunc(found, func(w routed) bool {
		others := named[w.Role] || named[""] || w.Role == "" && (named["prefill"] || named["decode"])
		return others && w.model != model && w.model != "" && w.model != "unknown"
	})
}

// rankSuffix is what a router adds to an address for each data-parallel rank.
var rankSuffix = regexp.MustCompile(`@\d+$`)

func (p *place) workerName(address string) string {
	u, err := url.Parse(rankSuffix.ReplaceAllString(address, ""))
	if err != nil {
		return ""
	}
	return p.client.secrets.identifier(strings.NewReplacer("[", "", "]", "").Replace(u.Host), maxIDBytes)
}
