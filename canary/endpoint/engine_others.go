package endpoint

import (
	"context"
	"encoding/json"
	"net/url"
	"strings"

	"crosstalk/canary"
)

// readVLLM takes the pool of the smallest engine. Blocks times block size is wrong
// for hybrid models, so it serves only where the label in tokens is missing.
func readVLLM(ctx context.Context, p *place) ([]canary.Worker, page) {
	pg := p.get(ctx, "/metrics")
	var models page
	pool := 0
	for _, s := range samples(pg.body, "vllm:cache_config_info") {
		tokens := parseCount(s.labels["kv_cache_size_tokens"])
		if tokens == 0 {
			tokens = parseCount(s.labels["num_gpu_blocks"]) * parseCount(s.labels["block_size"])
			// vLLM starts only if its own window fits, unless the blocks are set by hand.
			if tokens > 0 && parseCount(s.labels["num_gpu_blocks_override"]) == 0 {
				models = p.get(ctx, "/v1/models")
				tokens = max(tokens, vllmWindow(models))
			}
		}
		pool = smallest(pool, tokens)
	}
	if pool == 0 {
		return nil, pg
	}
	version := p.get(ctx, "/version")
	return []canary.Worker{p.worker(version.json.get("version").str(), pool)}, firstDown(version, models)
}

// vllmWindow returns the window in a list of models, if vLLM itself wrote the list.
// The base model comes before its adapters.
func vllmWindow(models page) int {
	if list := models.json.get("data"); list != nil && list.first.get("owned_by").str() == "vllm" {
		return list.first.get("max_model_len").count()
	}
	return 0
}

// readLlamaCpp takes one slot's context, which is what one request can use. Naming
// the model matters only to a server that routes among several.
func readLlamaCpp(ctx context.Context, p *place) ([]canary.Worker, page) {
	pg := p.get(ctx, "/props?model="+url.QueryEscape(p.client.target.Model))
	pool := pg.json.get("default_generation_settings", "n_ctx").count()
	if pool == 0 {
		return nil, pg
	}
	return []canary.Worker{p.worker(pg.json.get("build_info").str(), pool)}, pg
}

const ollamaLoadPath = "/api/generate"

// readOllama has the model loaded if it is not, as the next probe would, since only
// a loaded model has a context. A request without a prompt generates nothing.
func readOllama(ctx context.Context, p *place) ([]canary.Worker, page) {
	pg := p.get(ctx, "/api/ps")
	version := ""
	if pg.json.get("models").is(arrayKind) {
		version = p.get(ctx, "/api/version").json.get("version").str()
	}
	if version == "" {
		return nil, pg
	}
	model := p.client.target.Model
	pool := ollamaContext(pg, model)
	if pool == 0 {
		load, _ := json.Marshal(object{"model": model, "stream": false}) // A string and a bool always marshal.
		if pg = p.fetch(ctx, p.root(), ollamaLoadPath, load, p.client.target.Timeout); pg.failure.Status == "" {
			pg = p.fetch(ctx, p.root(), "/api/ps", nil, lookupTimeout)
			pool = ollamaContext(pg, model)
		}
	}
	return []canary.Worker{p.worker(version, pool)}, pg
}

func ollamaContext(running page, model string) int {
	for _, m := range running.json.get("models").items() {
		for _, name := range [...]string{m.get("name").str(), m.get("model").str()} {
			if strings.EqualFold(name, model) || strings.EqualFold(name, model+":latest") {
				return m.get("context_length").count()
			}
		}
	}
	return 0
}

// readTGI takes the limit on one request, since only older releases give the pool.
func readTGI(ctx context.Context, p *place) ([]canary.Worker, page) {
	pg := p.get(ctx, "/info")
	total := pg.json.get("max_total_tokens").count()
	if total == 0 {
		return nil, pg
	}
	pool := smallest(total, pg.json.get("max_batch_total_tokens").count())
	return []canary.Worker{p.worker(pg.json.get("version").str(), pool)}, pg
}
