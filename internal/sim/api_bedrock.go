package sim

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/smithy-go/eventstream"
)

// bedrockAPI is Amazon Bedrock's Converse and ConverseStream.
type bedrockAPI struct {
	*exchange
	caching bool // The request has a cache point.
	blocks  blocks
	frames  int
}

func (s *Server) routeBedrock() {
	for operation, stream := range map[string]bool{"converse": false, "converse-stream": true} {
		s.route("POST /model/{model}/"+operation, func(x *exchange) api {
			x.w.Header().Set("X-Amzn-Requestid", x.requestID())
			x.req.model, x.req.stream = x.r.PathValue("model"), stream
			return &bedrockAPI{exchange: x}
		})
	}
}

var sigV4Scope = regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=([^/]+)/\d{8}/[^/]+/bedrock/aws4_request,`)

// key is an API key, or the access key id of a signature. The simulator holds no
// secret keys, so it does not verify the signature.
func (b *bedrockAPI) key() string {
	if scope := sigV4Scope.FindStringSubmatch(b.r.Header.Get("Authorization")); scope != nil {
		return scope[1]
	}
	return bearer(b.r)
}

type converseTurn struct {
	Role    string   `json:"role"`
	Content []object `json:"content"`
}

func (t converseTurn) has(block string) bool {
	return slices.ContainsFunc(t.Content, func(b object) bool { return b[block] != nil })
}

func (b *bedrockAPI) parse(body []byte) *failure {
	var c struct {
		System          any            `json:"system"`
		Messages        []converseTurn `json:"messages"`
		OutputConfig    any            `json:"outputConfig"`
		InferenceConfig struct {
			MaxTokens int `json:"maxTokens"`
		} `json:"inferenceConfig"`
		ToolConfig struct {
			Tools      []any `json:"tools"`
			ToolChoice any   `json:"toolChoice"`
		} `json:"toolConfig"`
	}
	if f := cmp.Or(decodeBody(body, &c), checkConverse(c.Messages, len(c.ToolConfig.Tools) > 0)); f != nil {
		return f
	}
	req := b.req
	b.caching = slices.ContainsFunc(c.Messages, func(t converseTurn) bool { return t.has("cachePoint") })
	req.allowance, req.uncached, req.signals = c.InferenceConfig.MaxTokens, !b.caching, []finish{filtered}
	var tools []any
	for _, tool := range c.ToolConfig.Tools {
		spec := dig(tool, "toolSpec")
		tools = append(tools, object{"name": dig(spec, "name"), "description": dig(spec, "description"), "parameters": dig(spec, "inputSchema", "json")})
	}
	req.offerTools(tools, dig(c.ToolConfig.ToolChoice, "tool"))
	if schema := dig(c.OutputConfig, "textFormat", "structure", "jsonSchema", "schema"); schema != nil {
		req.requireJSON(decoded(schema))
	}
	req.prompt.add("system", c.System)
	for _, turn := range c.Messages {
		content := make([]any, len(turn.Content))
		for i, block := range turn.Content {
			content[i] = block
		}
		req.addTurn(object{"role": turn.Role, "content": content})
	}
	return nil
}

// checkConverse holds a conversation to the rules of Bedrock's strictest models.
func checkConverse(turns []converseTurn, hasTools bool) *failure {
	if len(turns) == 0 || turns[0].Role != "user" {
		return invalidf("", "A conversation must start with a user message.")
	}
	for i, turn := range turns {
		switch {
		case turn.Role != []string{"user", "assistant"}[i%2]:
			return invalidf("", "A conversation must alternate between user and assistant roles.")
		case turn.has("toolResult") && turn.has("text"):
			return invalidf("", "Conversation blocks and tool result blocks cannot be provided in the same turn.")
		case !hasTools && (turn.has("toolUse") || turn.has("toolResult")):
			return invalidf("", "The toolConfig field must be defined when using toolUse and toolResult content blocks.")
		}
	}
	return nil
}

func (b *bedrockAPI) refusal(f *failure) (int, object) {
	status, kind, message := http.StatusBadRequest, "ValidationException", f.message
	switch {
	case f.kind == unauthorized:
		status, kind, message = http.StatusForbidden, "UnrecognizedClientException", "The security token included in the request is invalid."
	case f.tooLong():
		message = "Input is too long for requested model."
	}
	if !b.begun {
		b.w.Header().Set("X-Amzn-Errortype", kind+":http://internal.amazon.com/coral/com.amazon.bedrock/")
	}
	return status, object{"message": message}
}

func (b *bedrockAPI) stopReason() string {
	return map[finish]string{stopped: "end_turn", outOfTokens: "max_tokens", calledTool: "tool_use", filtered: "guardrail_intervened"}[b.out.finish]
}

// metadata is what a whole reply and a stream's last event have in common.
func (b *bedrockAPI) metadata() object {
	t := b.out.totals
	usage := object{"inputTokens": t.prompt, "outputTokens": t.generated, "totalTokens": t.prompt + t.generated}
	if b.caching {
		written := b.writtenToCache()
		usage["inputTokens"], usage["cacheReadInputTokens"], usage["cacheWriteInputTokens"] = t.prompt-t.cached-written, t.cached, written
	}
	return object{"usage": usage, "metrics": object{"latencyMs": time.Since(b.arrived).Milliseconds()}}
}

func (b *bedrockAPI) toolUse(name string) object {
	return object{"toolUseId": "tooluse_" + b.id[:22], "name": name}
}

func (b *bedrockAPI) whole() object {
	list := []object{}
	if thought := b.out.text(reasoning); thought != "" {
		list = append(list, object{"reasoningContent": object{"reasoningText": object{"text": thought, "signature": b.id}}})
	}
	name, input, text := b.out.parsedCall()
	if text != "" {
		list = append(list, object{"text": text})
	}
	if name != "" {
		call := b.toolUse(name)
		call["input"] = input
		list = append(list, object{"toolUse": call})
	}
	body := b.metadata()
	body["output"], body["stopReason"] = object{"message": object{"role": "assistant", "content": list}}, b.stopReason()
	return body
}

// frame sends one binary message, which is an event or an exception.
func (b *bedrockAPI) frame(messageType, name string, payload object) {
	message := eventstream.Message{Payload: encode(payload)}
	message.Headers.Set(":"+messageType+"-type", eventstream.StringValue(name))
	message.Headers.Set(":content-type", eventstream.StringValue("application/json"))
	message.Headers.Set(":message-type", eventstream.StringValue(messageType))
	var frame strings.Builder
	_ = eventstream.NewEncoder().Encode(&frame, message) // It fails only if the writer does.
	b.send("application/vnd.amazon.eventstream", frame.String())
}

// emit pads each event, as Bedrock does so that a frame's size hides its token's.
func (b *bedrockAPI) emit(name string, payload object) {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	b.frames++
	payload["p"] = alphabet[:1+b.frames*7%len(alphabet)]
	b.frame("event", name, payload)
}

func (b *bedrockAPI) begin() { b.emit("messageStart", object{"role": "assistant"}) }

func (b *bedrockAPI) delta(p piece) {
	if b.blocks.starts(p) {
		b.stopBlock()
	}
	b.blocks = b.blocks.add(p)
	switch p.channel {
	case content:
		b.emitDelta(object{"text": p.text})
	case reasoning:
		b.emitDelta(object{"reasoningContent": object{"text": p.text}})
	case toolName:
		b.emit("contentBlockStart", object{"contentBlockIndex": len(b.blocks) - 1, "start": object{"toolUse": b.toolUse(p.text)}})
	case toolArguments:
		b.emitDelta(object{"toolUse": object{"input": p.text}})
	}
}

func (b *bedrockAPI) emitDelta(delta object) {
	b.emit("contentBlockDelta", object{"contentBlockIndex": len(b.blocks) - 1, "delta": delta})
}

func (b *bedrockAPI) stopBlock() {
	last := len(b.blocks) - 1
	if last < 0 {
		return
	}
	if b.blocks[last].channel == reasoning {
		b.emitDelta(object{"reasoningContent": object{"signature": b.id}})
	}
	b.emit("contentBlockStop", object{"contentBlockIndex": last})
}

func (b *bedrockAPI) interrupt(f *failure) {
	_, body := b.refusal(f)
	b.frame("exception", "validationException", body)
}

func (b *bedrockAPI) end() {
	b.stopBlock()
	b.emit("messageStop", object{"stopReason": b.stopReason()})
	b.emit("metadata", b.metadata())
}
