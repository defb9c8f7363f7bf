package endpoint

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"crosstalk/canary"
)

// Window asks the endpoint for its advertised context window, in tokens. For
// llama.cpp and Ollama that is the running context, not the training length. It
// does not look at the target's ContextTokens. The error names cause and remedy.
func (c *Client) Window(ctx context.Context) (int, error) {
	window, err := c.newPlace(c.target.URL, nil).window(ctx)
	if err != nil {
		return 0, fmt.Errorf("ask the endpoint for its context window: %w", err)
	}
	return window, nil
}

const setWindow = "set context_tokens"

func (p *place) window(ctx context.Context) (int, error) {
	if ask := p.client.format.window; ask != nil {
		return ask(ctx, p)
	}
	if workersAIRoot.MatchString(p.root()) {
		return workersAIWindow(ctx, p)
	}
	return p.listedWindow(ctx)
}

// untoldWindow is the format.window of an API that has no route for it.
func untoldWindow(_ context.Context, p *place) (int, error) {
	return 0, fmt.Errorf("the %s API does not tell; %s", p.client.target.API, setWindow)
}

// listedWindow reads the list of models, and failing that the routes of the
// servers whose lists do not tell.
func (p *place) listedWindow(ctx context.Context) (int, error) {
	list := p.models(ctx)
	if list.unanswered() || list.failure.Status == canary.Unauthorized {
		return windowOr(0, list)
	}
	entry, listed := p.modelEntry(list)
	for _, key := range [...]string{"max_model_len", "loaded_context_length", "context_length", "context_window", "max_context_length", "max_input_tokens"} {
		if window := entry.get(key).count(); window > 0 {
			return window, nil
		}
	}
	if !isHosted(p.base) {
		if window, err := p.runningWindow(ctx); window > 0 || err != nil {
			return window, err
		}
	}
	if entry == nil && listed > 0 {
		return 0, fmt.Errorf("/models lists %d models, but not %q; check the target's model, or %s", listed, p.client.target.Model, setWindow)
	}
	return windowOr(0, list)
}

// modelEntry finds the target's model in a list, and says how many it holds. A
// server with one model answers to any name, and an adapter has its parent's window.
func (p *place) modelEntry(list page) (entry *node, listed int) {
	entries := list.json.get("data")
	if list.json.is(arrayKind) {
		entries = list.json
	}
	byID := map[string]*node{}
	for _, e := range entries.items() {
		byID[e.get("id").str()] = e
	}
	entry = byID[p.client.target.Model]
	if entry == nil && len(byID) == 1 {
		entry = entries.first
	}
	if parent := entry.get("parent").str(); parent != "" && entry.get("max_model_len") == nil {
		entry = cmp.Or(byID[parent], entry)
	}
	return entry, len(byID)
}

func (p *place) runningWindow(ctx context.Context) (int, error) {
	for _, read := range [...]engineReader{readLlamaCpp, readOllama} {
		// llama.cpp lists its models to anyone, so this is where a wrong key shows.
		workers, pg := read(ctx, p)
		if len(workers) > 0 || pg.failure.HTTPStatus == 401 && p.ownedBy(ctx, "llamacpp") {
			return windowOr(smallestPool(workers), pg)
		}
	}
	tgi := p.get(ctx, "/info").json
	if window := smallest(cmp.Or(tgi.get("max_input_tokens"), tgi.get("max_input_length")).count(), tgi.get("max_total_tokens").count()); window > 0 {
		return window, nil
	}
	window := 0
	for _, deployment := range p.get(ctx, "/model/info").json.get("data").items() { // LiteLLM.
		if deployment.get("model_name").str() == p.client.target.Model {
			window = smallest(window, deployment.get("model_info", "max_input_tokens").count())
		}
	}
	if window == 0 {
		window = sglangWindow(ctx, p)
	}
	return window, nil
}

// ownedBy reports whether the list of models names an engine as their owner.
func (p *place) ownedBy(ctx context.Context, owner string) bool {
	entry, _ := p.modelEntry(p.read(ctx, p.root(), "/v1/models"))
	return entry.get("owned_by").str() == owner
}

func windowOr(window int, pg page) (int, error) {
	switch status := pg.failure.Status; {
	case window > 0:
		return window, nil
	case status == canary.Rejected:
		return 0, fmt.Errorf("%w; check the target's url and model, or %s", pg.problem(), setWindow)
	case status == "" || status == canary.Malformed:
		return 0, fmt.Errorf("%w; %s", pg.problem(), setWindow)
	}
	return 0, pg.problem()
}

func smallestPool(workers []canary.Worker) int {
	pool := 0
	for _, w := range workers {
		pool = smallest(pool, w.Pool)
	}
	return pool
}

// isHosted reports whether base is a provider's, where no engine's routes are served.
func isHosted(base string) bool {
	u, err := url.Parse(base)
	if err != nil {
		return false
	}
	for _, domain := range [...]string{".openai.com", ".anthropic.com", ".cloudflare.com", ".googleapis.com", ".openai.azure.com"} {
		if strings.HasSuffix(u.Hostname(), domain) {
			return true
		}
	}
	return false
}
