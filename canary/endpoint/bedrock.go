package endpoint

import (
	"cmp"
	"encoding/json"
	"net/url"
	"regexp"
	"strings"

	"crosstalk/canary"
)

var bedrockFormat = format{
	api:        canary.Bedrock,
	dialect:    postsJSON(bedrock{}),
	quirks:     noLogprobs,
	operation:  regexp.MustCompile(`/model/.+/converse(-stream)?$`),
	awsService: "bedrock",
	home:       regexp.MustCompile(`//bedrock-runtime[.-]`),
	window:     untoldWindow,
	vendorOnly: true,
}

// bedrock is Amazon Bedrock's Converse API.
type bedrock struct{ awsFrames }

func (bedrock) request(q question) (string, object) {
	config := object{"maxTokens": q.ReplyTokens}
	q.addTemperature(config)
	body := object{"messages": q.converseMessages(), "inferenceConfig": config}
	if system := q.system(); system != "" {
		body["system"] = []object{{"text": system}}
	}
	switch q.Shape {
	case canary.InToolResult: // A tool that was called earlier has to be declared.
		body["toolConfig"] = converseTools(noteToolSpec("inputSchema"))
	case canary.InTool: // The call is not forced, which most models refuse.
		body["toolConfig"] = converseTools(q.tool("inputSchema"))
	case canary.InSchema:
		schema, _ := json.Marshal(q.schema()) // It holds only strings and bools.
		structure := object{"jsonSchema": object{"name": answerName, "schema": string(schema)}}
		body["outputConfig"] = object{"textFormat": object{"type": "json_schema", "structure": structure}}
	}
	// An id may be an ARN, whose colons AWS's own clients escape as well.
	path := "/model/" + strings.ReplaceAll(url.PathEscape(q.model), ":", "%3A") + "/converse"
	if q.Stream {
		path += "-stream"
	}
	return path, body
}

func converseTools(tool object) object {
	tool["inputSchema"] = object{"json": tool["inputSchema"]}
	return object{"tools": []object{{"toolSpec": tool}}}
}

func (q question) converseMessages() []message {
	var messages []message
	add := func(r role, blocks ...object) { messages = append(messages, message{r, blocks}) }
	for _, t := range q.turns() {
		text, cachePoint := object{"text": t.text}, object{"cachePoint": object{"type": "default"}}
		switch {
		case t.role == toolCall:
			add(assistant, object{"toolUse": object{"toolUseId": noteCallID, "name": noteTool, "input": object{}}})
		case t.role == toolResult:
			// Many models want the roles to alternate, and take no text beside a tool's result.
			add(user, object{"toolResult": object{"toolUseId": noteCallID, "content": []object{text}}})
			add(assistant, object{"text": "Noted."})
		case t.image != "":
			add(t.role, object{"image": object{"format": "png", "source": object{"bytes": t.image}}}, text)
		case t.text != promptSlot || !q.Cache || q.quirks.has(noCachePoint):
			add(t.role, text)
		case q.Prompt.SharedBytes > 0: // The cache matches only up to the point.
			add(t.role, text, cachePoint, text)
		default:
			add(t.role, text, cachePoint)
		}
	}
	return messages
}

// read goes by an event's fields and not by its name, which a damaged frame may have lost.
func (bedrock) read(event *node, r *reading) {
	if padding := event.get("p"); padding.is(stringKind) && strings.HasPrefix(conversePadding, padding.text) {
		padding.taken = true
	}
	whole, delta, usage := event.get("output", "message"), event.get("delta"), event.get("usage")
	for position, block := range whole.get("content").items() {
		readConverseBlock(block, position, r)
	}
	readConverseBlock(delta, event.get("contentBlockIndex").count(), r)
	r.finishWith(event.get("stopReason").str())
	r.known = r.known || cmp.Or(whole, event.get("contentBlockIndex"), event.get("stopReason"), event.get("role")) != nil

	// The prompt is reported in three parts.
	cached := usage.get("cacheReadInputTokens")
	prompt := usage.get("inputTokens").count() + usage.get("cacheWriteInputTokens").count() + cached.count()
	r.countTokens(prompt, usage.get("outputTokens").count(), 0, cached)
	r.ended = r.ended || r.streamed && usage != nil && r.finish != "" // A stream's usage follows its stop reason.
}

// conversePadding is what Bedrock pads each event with a part of.
const conversePadding = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

func readConverseBlock(block *node, index int, r *reading) {
	r.say(block.get("text"))
	r.call(index, block.get("toolUse", "input"))
	thought := cmp.Or(block.get("reasoningContent", "reasoningText"), block.get("reasoningContent"))
	r.think(cmp.Or(thought.get("text"), thought.get("redactedContent")))
	r.think(thought.get("signature"))
}

func (bedrock) finished(r *reading) bool { return r.finish != "" }
