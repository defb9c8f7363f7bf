package sim

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// workersAI is, beside the engines, a way to word the OpenAI-compatible routes.
const workersAI = "workers-ai"

// workersAllowance is the native route's default for max_tokens.
const workersAllowance = 256

// workersAPI is Cloudflare Workers AI. On its native route a reasoning model
// answers with a wrapped chat completion, and any other with a bare response.
type workersAPI struct {
	*chatAPI
	native, bare bool
}

func (s *Server) routeWorkers() {
	speak := func(x *exchange) api {
		x.w.Header().Set("Cf-Ray", x.id[:16]+"-SIM")
		native := x.r.PathValue("model") != ""
		return workersAPI{newChat(x, workersAI), native, native && !s.cfg.Reasoning}
	}
	const base = "POST /client/v4/accounts/{account}/ai"
	s.route(base+"/v1/chat/completions", speak)
	s.route(base+"/run/{model...}", speak)
	s.mux.HandleFunc("GET /client/v4/accounts/{account}/ai/models/search", s.searchWorkersModels)
}

// searchWorkersModels lists the model if its name holds the search term.
func (s *Server) searchWorkersModels(w http.ResponseWriter, r *http.Request) {
	if _, f := s.tenant(bearer(r)); f != nil {
		status, body := workersError(f)
		writeJSON(w, status, body)
		return
	}
	found := []object{}
	if strings.Contains(s.cfg.Model, r.URL.Query().Get("search")) {
		found = append(found, object{"name": s.cfg.Model, "properties": []object{{"property_id": "context_window", "value": strconv.Itoa(s.cfg.Window)}}})
	}
	writeJSON(w, http.StatusOK, object{"result": found, "success": true, "errors": []any{}, "messages": []any{}})
}

func (w workersAPI) parse(body []byte) *failure {
	var b struct {
		chatBody
		Prompt string `json:"prompt"`
	}
	if f := decodeBody(body, &b); f != nil {
		return f
	}
	if w.native {
		b.Model, b.StreamOptions.IncludeUsage = w.r.PathValue("model"), true
		if b.Prompt != "" {
			b.Messages = append(b.Messages, object{"content": b.Prompt})
		}
	}
	if w.bare {
		w.req.allowance = workersAllowance
	}
	f := w.adoptChat(b.chatBody)
	if w.bare {
		w.req.signals = nil // A bare response has no finish reason.
	}
	return f
}

func (w workersAPI) whole() object {
	if !w.native {
		return w.chatAPI.whole()
	}
	result := w.chatAPI.whole()
	if w.bare {
		calls, text := w.calls()
		result = object{"response": text, "tool_calls": calls, "usage": w.usage()}
		if len(calls) > 0 {
			result["response"] = orNull(text)
		}
	}
	return object{"result": result, "success": true, "errors": []any{}, "messages": []any{}}
}

func (w workersAPI) calls() (calls []object, text string) {
	name, arguments, text := w.out.parsedCall()
	if name == "" {
		return []object{}, text
	}
	return []object{{"name": name, "arguments": arguments}}, text
}

func (w workersAPI) begin() {
	if !w.bare {
		w.chatAPI.begin()
	}
}

func (w workersAPI) delta(p piece) {
	if !w.bare {
		w.chatAPI.delta(p)
	} else if p.channel == content {
		w.event("", object{"response": p.text})
	}
}

func (w workersAPI) end() {
	if !w.bare {
		w.chatAPI.end()
		return
	}
	calls, _ := w.calls()
	w.event("", object{"response": w.out.unparsedArguments(), "tool_calls": calls, "usage": w.usage()})
	w.done()
}

func workersError(f *failure) (int, object) {
	status, code, message := f.status, 5006, f.message
	switch {
	case f.kind == unauthorized:
		code, message = 10000, "Authentication error"
	case f.kind == tooLarge:
		code, message = 3006, "Request is too large"
	case f.tooLong():
		status, code = http.StatusRequestEntityTooLarge, 5021
		message = fmt.Sprintf("The estimated number of input and maximum output tokens (%d) "+
			"exceeded this model context window limit (%d).", f.prompt+f.allowance, f.limit)
	}
	return status, object{"result": nil, "success": false, "errors": []object{{"code": code, "message": message}}, "messages": []any{}}
}
