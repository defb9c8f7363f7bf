package sim

import "maps"

func (a *responsesAPI) emit(kind string, fields object) {
	fields["type"], fields["sequence_number"] = kind, a.sequence
	a.sequence++
	a.event(kind, fields)
}

// emitInItem sends an event about the text of the latest output item.
func (a *responsesAPI) emitInItem(kind string, fields object) {
	i := len(a.blocks) - 1
	maps.Copy(fields, object{"item_id": a.itemID(i), "output_index": i})
	switch a.blocks[i].channel {
	case content:
		fields["content_index"] = 0
	case reasoning:
		fields["summary_index"] = 0
	}
	a.emit("response."+kind, fields)
}

func (a *responsesAPI) begin() {
	a.emit("response.created", object{"response": a.response("in_progress", []object{})})
	a.emit("response.in_progress", object{"response": a.response("in_progress", []object{})})
}

func (a *responsesAPI) delta(p piece) {
	starts := a.blocks.starts(p)
	if starts {
		a.closeItem()
	}
	a.blocks = a.blocks.add(p)
	if i := len(a.blocks) - 1; starts {
		a.emit("response.output_item.added", object{"output_index": i, "item": a.item(i, false)})
		if kind, ok := partEvents[p.channel]; ok {
			a.emitInItem(kind+".added", object{"part": block{channel: p.channel}.part(nil)})
		}
	}
	switch p.channel {
	case content:
		a.emitInItem("output_text.delta", object{"delta": p.text, "logprobs": a.oddsFor(p.text).list()})
	case reasoning:
		a.emitInItem("reasoning_summary_text.delta", object{"delta": p.text})
	case toolArguments:
		a.emitInItem("function_call_arguments.delta", object{"delta": p.text})
	}
}

var partEvents = map[channel]string{content: "content_part", reasoning: "reasoning_summary_part"}

func (a *responsesAPI) closeItem() {
	i := len(a.blocks) - 1
	if i < 0 {
		return
	}
	b := a.blocks[i]
	switch text := string(b.text); b.channel {
	case content:
		a.emitInItem("output_text.done", object{"text": text, "logprobs": a.out.odds.list()})
	case reasoning:
		a.emitInItem("reasoning_summary_text.done", object{"text": text})
	case toolArguments:
		a.emitInItem("function_call_arguments.done", object{"name": b.tool, "arguments": text})
	}
	if kind, ok := partEvents[b.channel]; ok {
		a.emitInItem(kind+".done", object{"part": b.part(a.out.odds)})
	}
	a.emit("response.output_item.done", object{"output_index": i, "item": a.item(i, true)})
}

// interrupt has the error's fields both where OpenAI documents them and, as its
// servers send them, under "error".
func (a *responsesAPI) interrupt(f *failure) {
	body := responsesError(f)
	for _, field := range []string{"code", "message", "param"} {
		body[field] = dig(body, "error", field)
	}
	a.emit("error", body)
}

func (a *responsesAPI) end() {
	a.closeItem()
	kind := "response.completed"
	if _, ok := incompleteReasons[a.out.finish]; ok {
		kind = "response.incomplete"
	}
	a.emit(kind, object{"response": a.whole()})
}
