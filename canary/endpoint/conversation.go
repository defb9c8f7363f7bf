package endpoint

import (
	"strings"

	"crosstalk/canary"
	"crosstalk/canary/prompt"
)

// turn is one step of a conversation, in no API's form.
type turn struct {
	role role
	// text is promptSlot where the prompt goes.
	text string
	// image is a PNG in base64, which a user's turn may have beside its text.
	image string
}

type role string

const (
	user      role = "user"
	assistant role = "assistant"
	// toolCall is the assistant calling noteTool, and toolResult is what that returned.
	toolCall   role = "tool_call"
	toolResult role = "tool"
)

const (
	// noteTool is the tool of canary.InToolResult. It takes no arguments.
	noteTool = "read_note"
	// noteCallID has nine letters and digits, as Mistral's templates demand.
	noteCallID = "call00001"
)

// noteToolSpec describes noteTool. APIs differ in what they call its schema.
func noteToolSpec(schemaKey string) object {
	return object{"name": noteTool, "description": "Returns today's note.", schemaKey: object{"type": "object", "properties": object{}}}
}

// system returns the system prompt, or "" for none.
func (q question) system() string {
	var parts []string
	if q.Alike != "" && !q.quirks.has(noSystem) {
		parts = append(parts, "You are the classroom assistant of group "+q.Alike+". Keep your replies short.")
	}
	if q.Shape == canary.InSystem || q.Shape == canary.InSystemOnly {
		parts = append(parts, q.Prompt.Statement())
	}
	return strings.Join(parts, " ")
}

// turns returns all that follows the system prompt. It starts and ends with the user.
func (q question) turns() []turn {
	var turns []turn
	if q.Alike != "" {
		turns = []turn{
			{role: user, text: "Hello, this is group " + q.Alike + ". Can you help with today's lesson?"},
			{role: assistant, text: "Of course. What do you need?"},
		}
	}
	last := turn{role: user, text: prompt.ListenerQuestion()}
	if q.Alike != "" {
		// A cache keyed on the last turn must not answer with what an earlier group left there.
		last.text = "This is for group " + q.Alike + ". " + last.text
	}
	switch q.Shape {
	case canary.InHistory:
		return append(turns, turn{role: user, text: promptSlot}, turn{role: assistant, text: "Noted."}, last)
	case canary.InSystemOnly:
		return append(turns, last)
	case canary.InToolResult: // Gemini and many chat templates take a call only after a user's turn.
		return append(turns, turn{role: user, text: "Please read today's note."},
			turn{role: toolCall}, turn{role: toolResult, text: q.Prompt.Statement()}, last)
	case canary.InImage:
		last.image = drawText(q.Prompt.Statement())
		return append(turns, last)
	}
	return append(turns, turn{role: user, text: promptSlot})
}

func (t turn) imageURL() string { return "data:" + imageType + ";base64," + t.image }

// message is one turn, in the form that most APIs share.
type message struct {
	Role    role `json:"role"`
	Content any  `json:"content"`
}

// messages lists the system prompt, if there is one, and each turn as put writes it.
func (q question) messages(put func(turn) any) []any {
	var messages []any
	if system := q.system(); system != "" {
		messages = append(messages, message{"system", system})
	}
	return q.appendTurns(messages, put)
}

func (q question) appendTurns(list []any, put func(turn) any) []any {
	for _, t := range q.turns() {
		list = append(list, put(t))
	}
	return list
}
