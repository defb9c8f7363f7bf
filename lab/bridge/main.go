// Bridge lets the lab's Python use the product's own prompts and scanner, so that
// its figures describe the code that ships. It answers each JSON line on standard
// input with one on standard output.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"crosstalk/canary/marker"
	"crosstalk/canary/prompt"
)

// request asks for the prompt of marker ID, and for what Reply holds when it
// answers that prompt and the markers in Sent were sent before it.
type request struct {
	ID    marker.ID   `json:"id"`
	Spec  prompt.Spec `json:"spec"`
	Reply string      `json:"reply"`
	Sent  []marker.ID `json:"sent"`
}

type response struct {
	Marker string `json:"marker"`
	Prompt string `json:"prompt"`
	Head   string `json:"head"`
	Tail   string `json:"tail"`
	// FirstWord, Name and Numbers matter only to the specs that ask for them.
	FirstWord string   `json:"first_word"`
	Name      string   `json:"name"`
	Numbers   []string `json:"numbers"`
	Recall    float64  `json:"recall"`
	// Whole holds every other marker in the reply, sent or not.
	Whole     []marker.ID `json:"whole"`
	Fragments int         `json:"fragments"`
	Decoys    int         `json:"decoys"`
}

func main() {
	if err := run(os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "bridge:", err)
		os.Exit(1)
	}
}

func run(in io.Reader, out io.Writer) error {
	key := marker.NewKey(make([]byte, 32)) // Fixed, so that experiments repeat.
	decoder, encoder := json.NewDecoder(in), json.NewEncoder(out)
	for {
		var req request
		if err := decoder.Decode(&req); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("read request: %w", err)
		}
		res, err := answer(key, req)
		if err != nil {
			return err
		}
		if err := encoder.Encode(res); err != nil {
			return fmt.Errorf("write response: %w", err)
		}
	}
}

func answer(key *marker.Key, req request) (response, error) {
	spec := req.Spec
	spec.Marker = key.Spell(req.ID)
	text, err := io.ReadAll(spec.Reader())
	if err != nil {
		return response{}, fmt.Errorf("generate prompt: %w", err)
	}
	res := response{
		Marker: spec.Marker, Prompt: string(text), Head: spec.Head(), Tail: spec.Tail(),
		FirstWord: spec.FirstWord(), Name: spec.Name(), Numbers: spec.Numbers(),
		Recall: key.Recall(req.Reply, req.ID), Whole: []marker.ID{},
	}
	for _, s := range key.Scan(req.Reply) {
		if s.ID != req.ID {
			res.Whole = append(res.Whole, s.ID)
		}
	}
	recent := marker.NewRecent(key, len(req.Sent))
	for _, id := range req.Sent {
		recent.Add(id)
	}
	for _, f := range recent.Scan(req.Reply, req.ID) {
		if f.Decoy {
			res.Decoys++
		} else {
			res.Fragments++
		}
	}
	return res, nil
}
