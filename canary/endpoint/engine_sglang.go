package endpoint

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"

	"crosstalk/canary"
)

var sglangRoles = [...]string{"prefill", "decode"}

// readSGLang reads a worker, the Python load balancer or a Rust router.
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
	if workers := routerWorkers(ctx, p, pg.json, own); len(workers) > 0 {
		return workers, firstDown(pg, p.get(ctx, "/workers"), p.get(ctx, "/engine_metrics"))
	}
	// The gauges need no key.
	for _, s := range samples(p.get(ctx, "/metrics").body, "sglang:max_total_num_tokens") {
		own.Pool = smallest(own.Pool, parseCount(s.value))
		own.Role = cmp.Or(own.Role, sglangRole(s.labels["engine_type"]))
	}
	if own.Pool > 0 {
		p.gauged[own.Name] = true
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

// sglangMargin is how far SGLang's longest input stays below the smaller of its window and its pool.
const sglangMargin = 6

// sglangWorker reads one worker's server info. A worker that shards its KV cache
// reports the pool of one rank, and shows it by admitting more than that.
func (p *place) sglangWorker(info *node) canary.Worker {
	w := p.worker(info.get("version").str(), reportedPool(info))
	w.Role = sglangRole(info.get("disaggregation_mode").str())
	perRank, admitted := info.get("max_total_num_tokens").count(), info.get("max_req_input_len").count()+sglangMargin
	if perRank > 0 && admitted > perRank+sglangMargin {
		w.Pool = admitted
		// The quotient is too low where the window, and not the pool, limits what is admitted.
		ranks := max((admitted+perRank-1)/perRank, info.get("attn_cp_size").count(), info.get("dcp_size").count())
		p.ranks[w.Role] = smallest(p.ranks[w.Role], ranks)
	} else if sglangMargin < admitted && admitted < w.Pool {
		w.Window = admitted
	}
	return w
}

// reportedPool is that of the smallest data-parallel rank, as the gauges have it too.
func reportedPool(info *node) int {
	pool := info.get("max_total_num_tokens").count()
	for _, state := range info.get("internal_states").items() {
		pool = smallest(pool, state.get("memory_usage", "token_capacity").count())
	}
	return pool
}

// countAllRanks multiplies the pools that came from a gauge, which does not say whether
// it is per rank, if the server info of a worker in the same role showed that it is.
func countAllRanks(sites []*site) {
	ranks := map[string]int{}
	for _, s := range sites {
		for role, n := range s.ranks {
			ranks[role] = smallest(ranks[role], n)
		}
	}
	for _, s := range sites {
		for i, w := range s.engine.Workers {
			if s.gauged[w.Name] {
				s.engine.Workers[i].Pool *= max(1, ranks[w.Role])
			}
		}
	}
}

func sglangRole(mode string) string {
	if i := slices.Index(sglangRoles[:], mode); i >= 0 {
		return sglangRoles[i]
	}
	return ""
}

// sglangWindow is for routers, whose model list lacks the window. It takes their
// workers' widest, from the launch option, the labels or the gauge.
func sglangWindow(ctx context.Context, p *place) int {
	info := serverInfo(ctx, p).json
	window := info.get("context_length").count()
	for _, role := range sglangRoles {
		for _, worker := range info.get(role).items() {
			window = max(window, worker.get("context_length").count())
		}
	}
	workers := readRouter(ctx, p)
	if len(workers) > 0 && workers[0].model == p.client.target.Model && workers[0].window > 0 {
		window = 0 // The server info may be that of another model's worker.
	}
	for _, w := range workers {
		window = max(window, w.window)
	}
	return window
}
