package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/aws/smithy-go/eventstream"
)

func eachRecording(t *testing.T, test func(*testing.T, Case, Recording)) {
	for api := range paths {
		data, err := os.ReadFile("testdata/" + string(api) + ".json")
		must(t, err)
		var recordings map[string]Recording
		must(t, json.Unmarshal(data, &recordings))
		for _, c := range Cases(api) {
			t.Run(string(api)+" "+c.Name(), func(t *testing.T) {
				r, ok := recordings[c.Name()]
				if !ok {
					t.Fatal("it has no recording; run make test-sdks")
				}
				test(t, c, r)
			})
		}
	}
}

func TestCrosstalkSendsAndReadsAsTheSDKsDid(t *testing.T) {
	eachRecording(t, func(t *testing.T, c Case, r Recording) { c.Check(t, r) })
}

func TestSimulatorRepliesInTheFormsThatTheSDKsAccepted(t *testing.T) {
	eachRecording(t, func(t *testing.T, c Case, r Recording) {
		e, reply := c.Simulate(t)
		c.reading(t, reply)
		if got, want := form(e.Response), form(r.Response); got != want {
			t.Errorf("if the change is meant, run make test-sdks; the reply has the form\n%s\nand the SDK accepted\n%s", got, want)
		}
	})
}

// form describes a reply without its text, ids and numbers. A run of like events counts as one.
func form(r Response) string {
	between := "\n"
	if strings.HasPrefix(r.ContentType, "text/event-stream") {
		between = "\n\n"
	}
	events := []string{fmt.Sprint(r.Status, " ", r.ContentType, " ", r.ErrorType)}
	for event := range strings.SplitSeq(r.Body+unframed(r.Frames), between) {
		var value any
		if i := strings.Index(event, "{"); i >= 0 && json.Unmarshal([]byte(event[i:]), &value) == nil {
			event = event[:i] + outline("", value)
		}
		events = append(events, event)
	}
	return strings.Join(slices.Compact(events), "\n")
}

// unframed writes each of AWS's binary frames on a line: its headers, then its payload.
func unframed(frames []byte) (lines string) {
	for rest := bytes.NewReader(frames); rest.Len() > 0; {
		message, err := eventstream.NewDecoder().Decode(rest, nil)
		if err != nil {
			return lines + err.Error()
		}
		for _, h := range message.Headers {
			lines += h.Name + "=" + h.Value.String() + " "
		}
		lines += string(message.Payload) + "\n"
	}
	return lines
}

// enums are the fields whose values a client branches on.
var enums = []string{"type", "object", "role", "status", "code", "finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason"}

func outline(field string, value any) string {
	var parts []string
	switch v := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, name+":"+outline(name, v[name]))
		}
		return "{" + strings.Join(parts, " ") + "}"
	case []any:
		for _, item := range v {
			parts = append(parts, outline(field, item))
		}
		return "[" + strings.Join(slices.Compact(parts), " ") + "]"
	}
	if slices.Contains(enums, field) {
		return fmt.Sprintf("%#v", value)
	}
	return fmt.Sprintf("%T", value)
}
