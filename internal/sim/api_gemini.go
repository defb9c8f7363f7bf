package sim

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
)

// geminiAPI is Google's generateContent and streamGenerateContent.
type geminiAPI struct {
	*exchange
	showThoughts bool
	chunks       int
}

func (s *Server) routeGemini() {
	s.route("POST /v1beta/models/{call...}", func(x *exchange) api { return &geminiAPI{exchange: x} })
	s.mux.HandleFunc("GET /v1beta/models/{model...}", func(w http.ResponseWriter, r *http.Request) {
		g := &geminiAPI{exchange: &exchange{r: r}}
		if _, f := s.tenant(g.key()); f != nil {
			status, body := g.refusal(f)
			writeJSON(w, status, body)
			return
		}
		writeJSON(w, http.StatusOK, object{
			"name": "models/" + s.cfg.Model, "displayName": s.cfg.Model,
			"inputTokenLimit": s.cfg.Window, "outputTokenLimit": longestReply,
			"supportedGenerationMethods": []string{"generateContent"},
		})
	})
}

func (g *geminiAPI) key() string {
	return cmp.Or(g.r.Header.Get("X-Goog-Api-Key"), g.r.URL.Query().Get("key"))
}

// eitherCase takes function_declarations for functionDeclarations, and so on, as
// any JSON that is read into protocol buffers does.
var eitherCase = json.MatchCaseInsensitiveNames(true)

func (g *geminiAPI) parse(body []byte) *failure {
	model, method, _ := strings.Cut(g.r.PathValue("call"), ":")
	if method != "generateContent" && method != "streamGenerateContent" {
		return notFoundf("Method not found.")
	}
	var b struct {
		Contents          []object `json:"contents"`
		SystemInstruction any      `json:"systemInstruction"`
		ToolConfig        struct {
			FunctionCallingConfig struct {
				Mode string `json:"mode"`
			} `json:"functionCallingConfig"`
		} `json:"toolConfig"`
		Tools []struct {
			FunctionDeclarations []any `json:"functionDeclarations"`
		} `json:"tools"`
		GenerationConfig struct {
			MaxOutputTokens    int    `json:"maxOutputTokens"`
			ResponseMIMEType   string `json:"responseMimeType"`
			ResponseSchema     any    `json:"responseSchema"`
			ResponseJSONSchema any    `json:"responseJsonSchema"`
			ResponseLogprobs   bool   `json:"responseLogprobs"`
			Logprobs           int    `json:"logprobs"`
			ThinkingConfig     any    `json:"thinkingConfig"`
		} `json:"generationConfig"`
	}
	if f := decodeBody(body, &b, eitherCase); f != nil {
		return f
	}
	if len(b.Contents) == 0 {
		return invalidf("", "* GenerateContentRequest.contents: contents is not specified")
	}
	req, config := g.req, b.GenerationConfig
	req.model, req.allowance, req.stream = model, config.MaxOutputTokens, method != "generateContent"
	req.logprobs, req.alternatives = config.ResponseLogprobs, config.Logprobs
	req.signals = []finish{filtered}
	g.showThoughts = firstOf(dig(config.ThinkingConfig, "includeThoughts"), dig(config.ThinkingConfig, "include_thoughts")) == true
	var tools []any
	for _, tool := range b.Tools {
		tools = append(tools, tool.FunctionDeclarations...)
	}
	req.offerTools(tools, strings.ToLower(b.ToolConfig.FunctionCallingConfig.Mode))
	if config.ResponseMIMEType == "application/json" {
		req.requireJSON(firstOf(config.ResponseJSONSchema, config.ResponseSchema))
	}
	req.prompt.add("system", b.SystemInstruction)
	for _, turn := range b.Contents {
		req.addTurn(turn)
	}
	return nil
}

func (g *geminiAPI) refusal(f *failure) (int, object) {
	e := object{"message": f.message, "status": "INVALID_ARGUMENT"}
	status := http.StatusBadRequest
	switch {
	case f.kind == unauthorized && g.key() == "":
		status, e["status"] = http.StatusForbidden, "PERMISSION_DENIED"
		e["message"] = "Method doesn't allow unregistered callers. Please use API Key or other form of API consumer identity to call this API."
	case f.kind == unauthorized:
		e["message"] = "API key not valid. Please pass a valid API key."
		e["details"] = []object{{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID", "domain": "googleapis.com"}}
	case f.kind == notFound:
		status, e["status"] = f.status, "NOT_FOUND"
	case f.tooLong():
		e["message"] = fmt.Sprintf("The input token count (%d) exceeds the maximum number of tokens allowed (%d).",
			f.prompt, max(f.limit-f.allowance, 0))
	}
	e["code"] = status
	return status, object{"error": e}
}

// response has the text given, and when it is the last, the call and the totals.
func (g *geminiAPI) response(text, thought string, last bool) object {
	var parts []object
	if thought != "" && g.showThoughts {
		parts = append(parts, object{"text": thought, "thought": true})
	}
	candidate := object{"index": 0}
	if o := g.oddsFor(text); o != nil {
		candidate["logprobsResult"] = o.forGemini()
	}
	t := g.out.totals
	usage := object{"promptTokenCount": t.prompt, "totalTokenCount": t.prompt}
	var call object
	if last {
		text += g.out.unparsedArguments()
		if name, args, _ := g.out.parsedCall(); name != "" {
			call = object{"functionCall": object{"name": name, "args": args}}
		}
		candidate["finishReason"] = cmp.Or(map[finish]string{outOfTokens: "MAX_TOKENS", filtered: "SAFETY"}[t.finish], "STOP")
		usage["totalTokenCount"] = t.prompt + t.generated
		// Counts of zero are left out, as in any JSON made from protocol buffers.
		for name, n := range map[string]int{
			"candidatesTokenCount": t.generated - t.thinking, "thoughtsTokenCount": t.thinking, "cachedContentTokenCount": t.cached,
		} {
			if n > 0 {
				usage[name] = n
			}
		}
	}
	if text != "" || call == nil && len(parts) == 0 {
		parts = append(parts, object{"text": text})
	}
	if call != nil {
		parts = append(parts, call)
	}
	if t.finish == filtered {
		candidate["safetyRatings"] = []object{{"category": "HARM_CATEGORY_DANGEROUS_CONTENT", "probability": "MEDIUM", "blocked": true}}
	} else {
		candidate["content"] = object{"role": "model", "parts": parts}
	}
	return object{"candidates": []object{candidate}, "usageMetadata": usage, "modelVersion": g.model(), "responseId": g.id}
}

func (g *geminiAPI) whole() object {
	return g.response(g.out.text(content), g.out.text(reasoning), true)
}

func (g *geminiAPI) sse() bool { return g.r.URL.Query().Get("alt") == "sse" }

// chunk sends an event or, without alt=sse, the next element of one JSON array.
func (g *geminiAPI) chunk(body object) {
	switch g.chunks++; {
	case g.sse():
		g.send(eventStream, "data: "+string(encode(body))+"\r\n\r\n")
	case g.chunks == 1:
		g.send("application/json", "["+string(encode(body)))
	default:
		g.send("application/json", ",\r\n"+string(encode(body)))
	}
}

func (g *geminiAPI) begin() {}

func (g *geminiAPI) delta(p piece) {
	if p.channel == content {
		g.chunk(g.response(p.text, "", false))
	} else if p.channel == reasoning && g.showThoughts {
		g.chunk(g.response("", p.text, false))
	}
}

func (g *geminiAPI) interrupt(f *failure) {
	_, body := g.refusal(f)
	g.chunk(body)
}

func (g *geminiAPI) end() {
	g.chunk(g.response("", "", true))
	if !g.sse() {
		g.send("application/json", "]")
	}
}
