package endpoint

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"crosstalk/canary"
)

var sglangRoles = [...]string{"prefill", "decode"}

// readSGLang reads a worker, the Python load balancer or the Rust gateway.
func readSGLang(ctx context.Context, p *place) ([]canary.Worker, page) {
	pg := serverInfo(ctx, p)
	if pg.unanswered() {
		return nil, pg
	}
	var workers []canary.Worker
	for _, role := range sglangRoles { // The Python load balancer lists its workers' replies.
		for i, info := range pg.json.get(role).items() {
			if w := p.sglangWorker(info); w.Pool > 0 || w.Version != "" {
				w.Name, w.Role = role+"-"+strconv.Itoa(i), role
				workers = append(workers, w)
			}
		}
	}
	if len(workers) > 0 {
		return workers, pg
	}

	own := p.sglangWorker(pg.json)
	if workers := gatewayWorkers(ctx, p, own); len(workers) > 0 {
		return workers, firstDown(pg, p.get(ctx, "/engine_metrics"))
	}
	if own.Pool > 0 {
		return []canary.Worker{own}, firstDown(p.get(ctx, "/workers"))
	}
	// The gauges need no key.
	for _, s := range samples(p.get(ctx, "/metrics").body, "sglang:max_total_num_tokens") {
		own.Pool = smallest(own.Pool, parseCount(s.value))
	}
	if own.Pool > 0 {
		return []canary.Worker{own}, firstDown(pg)
	}
	return nil, pg
}

func serverInfo(ctx context.Context, p *place) page {
	pg := p.get(ctx, "/server_info")
	if pg.failure.HTTPStatus == http.StatusNotFound {
		return p.get(ctx, "/get_server_info")
	}
	return pg
}

// sglangWorker takes the pool of the smallest data-parallel rank.
func (p *place) sglangWorker(info *node) canary.Worker {
	w := p.worker(info.get("version").str(), info.get("max_total_num_tokens").count())
	for _, state := range info.get("internal_states").items() {
		w.Pool = smallest(w.Pool, state.get("memory_usage", "token_capacity").count())
	}
	w.Role = sglangRole(info.get("disaggregation_mode").str())
	return w
}

func sglangRole(mode string) string {
	if i := slices.Index(sglangRoles[:], mode); i >= 0 {
		return sglangRoles[i]
	}
	return ""
}

// gatewayWorkers reads the Rust gateway, whose server info is that of one worker,
// given as relayed. It lists the others, and collects their metrics. Their addresses
// serve as names, and are never called.
func gatewayWorkers(ctx context.Context, p *place, relayed canary.Worker) []canary.Worker {
	list := p.get(ctx, "/workers").json.get("workers")
	if !list.is(arrayKind) {
		return nil
	}
	pools := map[string]int{}
	for _, s := range samples(p.get(ctx, "/engine_metrics").body, "sglang:max_total_num_tokens", "sglang_max_total_num_tokens") {
		address := s.labels["worker_addr"]
		pools[address] = smallest(pools[address], parseCount(s.value))
	}
	if relayed.Pool == 0 && len(pools) == 0 {
		return nil // The gateway fronts other engines too.
	}

	var workers []canary.Worker
	for i, entry := range list.items() {
		address := entry.get("url").str()
		w := p.worker(entry.get("metadata", "version").str(), pools[address])
		w.Role, w.Name = sglangRole(entry.get("worker_type").str()), "worker-"+strconv.Itoa(i)
		if u, err := url.Parse(address); err == nil {
			w.Name = cmp.Or(p.client.secrets.identifier(u.Host, maxIDBytes), w.Name)
		}
		workers = append(workers, w)
	}
	// The gateway's order changes from call to call.
	slices.SortFunc(workers, func(a, b canary.Worker) int { return cmp.Compare(a.Name, b.Name) })
	if relayed.Pool == 0 {
		return workers
	}
	var alike []int
	for i, w := range workers {
		if w.Role == relayed.Role && (w.Pool == 0 || w.Pool == relayed.Pool) {
			alike = append(alike, i)
		}
	}
	if len(alike) != 1 {
		return append(workers, relayed) // Which of them it is cannot be told.
	}
	relayed.Name = workers[alike[0]].Name
	workers[alike[0]] = relayed
	return workers
}

// sglangWindow reads the launch option, for routers whose model list lacks the window.
func sglangWindow(ctx context.Context, p *place) int {
	info := serverInfo(ctx, p).json
	window := info.get("context_length").count()
	for _, role := range sglangRoles {
		for _, worker := range info.get(role).items() {
			window = max(window, worker.get("context_length").count())
		}
	}
	return window
}
