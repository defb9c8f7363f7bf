package sim

import (
	"cmp"
	"fmt"
	"net/http"
)

// AdminKey is a secret that SGLang's /server_info gives away, as the real one
// does, beside a tenant's key. It opens nothing.
const AdminKey = "sim-admin-key-never-to-be-shown"

// modelCreated is the model's creation time in Unix seconds.
const modelCreated = 1_767_225_600

// A report builds a capacity route's body from what the backends say: the one
// that the request pins, or else all of them.
type report func(r *http.Request, fleet []capacity) any

func (s *Server) routeCapacity() {
	s.mux.HandleFunc("GET /health", func(http.ResponseWriter, *http.Request) {})
	s.routeReport("GET /v1/models", s.cfg.Engine != LlamaCpp, s.models)
	s.routeReport("GET /v1/models/{model...}", true, s.model)
	switch s.cfg.Engine {
	case SGLang:
		s.routeReport("GET /server_info", false, s.serverInfo)
		s.routeReport("GET /get_server_info", false, s.serverInfo)
	case VLLM:
		s.routeReport("GET /version", false, s.version)
		s.routeReport("GET /metrics", false, s.vllmMetrics)
	case LlamaCpp:
		s.routeReport("GET /props", true, s.llamaProps)
	case Ollama:
		s.routeReport("GET /api/version", false, s.version)
		s.routeReport("GET /api/ps", false, s.ollamaRunning)
		s.routeReport("GET /api/tags", false, s.ollamaRunning)
		s.routeReport("POST /api/show", false, s.ollamaShow)
	case TGI:
		s.routeReport("GET /info", false, s.tgiInfo)
	}
}

func (s *Server) routeReport(pattern string, needsKey bool, build report) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		backends, f := s.candidates(r)
		if f == nil && needsKey {
			_, f = s.tenant(firstKey(r, "X-Api-Key"))
		}
		if f != nil {
			status, body := engineError(s.cfg.Engine, f)
			writeJSON(w, status, body)
			return
		}
		var fleet []capacity
		for _, b := range backends {
			fleet = append(fleet, b.capacity())
		}
		if len(backends) == 1 {
			w.Header().Set(backendHeader, backends[0].name)
		}
		switch body := build(r, fleet).(type) {
		case string:
			w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
			_, _ = w.Write([]byte(body))
		default:
			writeJSON(w, http.StatusOK, body)
		}
	})
}

// firstKey returns the key in header, or else the bearer token.
func firstKey(r *http.Request, header string) string {
	return cmp.Or(r.Header.Get(header), bearer(r))
}

// smallest is the pool size that an engine with a single pool would report.
func (c capacity) smallest() int { return min(c.prefill, c.decode) }

func (s *Server) models(r *http.Request, fleet []capacity) any {
	list := object{"object": "list", "data": []any{s.model(r, fleet)}}
	if r.Header.Get(anthropicVersion) != "" {
		list["has_more"], list["first_id"], list["last_id"] = false, s.cfg.Model, s.cfg.Model
	}
	return list
}

func (s *Server) model(r *http.Request, _ []capacity) any {
	if r.Header.Get(anthropicVersion) != "" {
		return s.anthropicModel()
	}
	model := object{"id": s.cfg.Model, "object": "model", "created": modelCreated, "owned_by": s.cfg.Engine}
	switch s.cfg.Engine {
	case LlamaCpp:
		model["meta"] = object{"n_ctx_train": s.cfg.Window}
	case Ollama:
		model["owned_by"] = "library"
	case TGI:
		model["owned_by"] = s.cfg.Model
	case NoEngine:
		model["owned_by"], model["max_model_len"] = "system", s.cfg.Window
	default:
		model["max_model_len"] = s.cfg.Window
	}
	return model
}

// serverInfo answers as SGLang's load balancer for prefill and decode does.
func (s *Server) serverInfo(r *http.Request, fleet []capacity) any {
	key := cmp.Or(bearer(r), AdminKey)
	if len(s.cfg.Keys) > 0 {
		key = s.cfg.Keys[0]
	}
	state := func(pool int) object { return object{"memory_usage": object{"token_capacity": pool}} }
	worker := func(c capacity, mode string, pool int) object {
		return object{
			"version": c.version, "served_model_name": s.cfg.Model, "disaggregation_mode": mode,
			"context_length": nil, "page_size": s.cfg.PageTokens, "allow_auto_truncate": c.autoTruncate,
			"max_total_num_tokens": pool, "max_req_input_len": min(s.cfg.Window, pool) - inputMargin,
			"api_key": key, "admin_api_key": AdminKey, "internal_states": []object{state(pool)},
		}
	}
	var prefill, decode, states []object
	for _, c := range fleet {
		prefill = append(prefill, worker(c, "prefill", c.prefill))
		decode = append(decode, worker(c, "decode", c.decode))
		states = append(states, state(c.decode))
	}
	return object{"prefill": prefill, "decode": decode, "internal_states": states}
}

func (s *Server) version(_ *http.Request, fleet []capacity) any {
	return object{"version": fleet[0].version}
}

func (s *Server) vllmMetrics(_ *http.Request, fleet []capacity) any {
	text := "# HELP vllm:cache_config_info Information of the LLMEngine CacheConfig\n# TYPE vllm:cache_config_info gauge\n"
	for i, c := range fleet {
		text += fmt.Sprintf(`vllm:cache_config_info{block_size="%d",enable_prefix_caching="True",engine="%d",`+
			`kv_cache_size_tokens="%d",num_gpu_blocks="%d"} 1.0`+"\n",
			s.cfg.PageTokens, i, c.smallest(), c.smallest()/s.cfg.PageTokens)
	}
	return text
}

func (s *Server) llamaProps(_ *http.Request, fleet []capacity) any {
	return object{
		"default_generation_settings": object{"n_ctx": min(s.cfg.Window, fleet[0].smallest())},
		"total_slots":                 4, "model_path": s.cfg.Model + ".gguf", "build_info": fleet[0].version,
	}
}

func (s *Server) ollamaRunning(_ *http.Request, fleet []capacity) any {
	model := object{"name": s.cfg.Model, "model": s.cfg.Model, "context_length": min(s.cfg.Window, fleet[0].smallest())}
	return object{"models": []object{model}}
}

func (s *Server) ollamaShow(*http.Request, []capacity) any {
	return object{
		"details":    object{"family": "llama", "format": "gguf"},
		"model_info": object{"general.architecture": "llama", "llama.context_length": s.cfg.Window},
	}
}

func (s *Server) tgiInfo(_ *http.Request, fleet []capacity) any {
	return object{
		"model_id": s.cfg.Model, "router": "text-generation-router", "version": fleet[0].version,
		"max_input_tokens": s.cfg.Window - 1, "max_total_tokens": s.cfg.Window,
	}
}
