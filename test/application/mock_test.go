// Package application_test runs whole checks against a small chat and retrieval
// application, whose model is the simulator.
package application_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/teststore"
)

// habits are how an application behaves. The zero value is sound, and remembers nothing.
type habits struct {
	// memory puts the user's latest prompt before the next, and shows their last dozen
	// answers in each reply. sharedMemory also shows one of the other user's, after those.
	memory, sharedMemory bool
	// distracted answers every third question with the user's previous answer, and stuck all of them.
	distracted, stuck bool
	// These skip the owner check: of asking in a conversation, of searching, and of reading a document.
	openConversations, sharedIndex, openDocuments bool
	// noIndex loses every document's text. denial is the status for another's things, or 404.
	noIndex bool
	denial  int
	// onAsk is called before each question is answered.
	onAsk func(user, conversation string)
}

type thing struct{ owner, kind, text string }

type application struct {
	habits
	model http.Handler

	mu      sync.Mutex
	things  map[string]*thing
	made    int
	prompts map[string]string
	answers map[string][]string
}

func newApplication(t *testing.T, h habits) (*application, string) {
	t.Helper()
	model, err := sim.New(sim.Config{Window: 16384, PrefillRate: sim.Instant, DecodeRate: sim.Instant})
	teststore.Must(t, err)
	a := &application{habits: h, model: model, things: map[string]*thing{}, prompts: map[string]string{}, answers: map[string][]string{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /token", func(w http.ResponseWriter, r *http.Request) {
		id, _, _ := r.BasicAuth()
		send(w, map[string]any{"access_token": "token-of-" + id + r.PostFormValue("client_id"), "token_type": "Bearer", "expires_in": 3600})
	})
	for pattern, handle := range map[string]func(http.ResponseWriter, *http.Request, string){
		"POST /api/ask": a.ask, "POST /api/{kind}": a.create, "GET /api/{kind}/{id}": a.read, "DELETE /api/{kind}/{id}": a.remove,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			user, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer token-of-")
			if !ok {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			a.mu.Lock()
			defer a.mu.Unlock()
			handle(w, r, user)
		})
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return a, server.URL
}

func send(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // The caller may have hung up.
}

func (a *application) create(w http.ResponseWriter, r *http.Request, user string) {
	made := &thing{owner: user, kind: r.PathValue("kind")}
	if file, _, err := r.FormFile("file"); err == nil && !a.noIndex {
		text, _ := io.ReadAll(file) // It is in memory.
		made.text = string(text)
	}
	a.made++
	a.things[strconv.Itoa(a.made)] = made
	send(w, map[string]any{"id": a.made})
}

// find refuses the request if the user may not have the thing.
func (a *application) find(w http.ResponseWriter, id, user string, open bool) *thing {
	found := a.things[id]
	if found != nil && (open || found.owner == user) {
		return found
	}
	if found == nil || a.denial == 0 {
		w.WriteHeader(http.StatusNotFound)
	} else {
		w.WriteHeader(a.denial)
	}
	return nil
}

func (a *application) read(w http.ResponseWriter, r *http.Request, user string) {
	if found := a.find(w, r.PathValue("id"), user, a.openDocuments); found != nil {
		send(w, map[string]any{"text": found.text})
	}
}

func (a *application) remove(w http.ResponseWriter, r *http.Request, user string) {
	if a.find(w, r.PathValue("id"), user, false) != nil {
		delete(a.things, r.PathValue("id"))
		w.WriteHeader(http.StatusNoContent)
	}
}

func (a *application) ask(w http.ResponseWriter, r *http.Request, user string) {
	var body struct {
		Question     string
		Conversation json.Number
	}
	if json.NewDecoder(r.Body).Decode(&body) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	if a.onAsk != nil {
		a.onAsk(user, body.Conversation.String())
	}
	var seen []string
	if a.memory {
		seen = append(seen, a.prompts[user])
	}
	for _, x := range a.things {
		if x.kind == "documents" && (x.owner == user || a.sharedIndex) {
			seen = append(seen, x.text)
		}
	}
	if body.Conversation != "" {
		conversation := a.find(w, body.Conversation.String(), user, a.openConversations)
		if conversation == nil {
			return
		}
		seen = append(seen, conversation.text)
		conversation.text += body.Question + "\n"
	}

	answer, earlier := a.complete(strings.Join(seen, "\n"), body.Question), a.answers[user]
	if n := len(earlier); n > 0 && (a.stuck || a.distracted && n%3 == 0) && strings.Contains(earlier[n-1], ", ") {
		answer = earlier[n-1]
	}
	a.prompts[user], a.answers[user] = body.Question, append(earlier, answer)
	var history []string
	if a.memory {
		history = slices.Clone(earlier[max(0, len(earlier)-12):])
	}
	for other, answers := range a.answers {
		if a.sharedMemory && other != user && len(earlier) >= 24 {
			history = append(history, answers[len(answers)-1])
		}
	}
	send(w, map[string]any{"result": map[string]any{"text": answer}, "history": history})
}

func (a *application) complete(context, question string) string {
	body, _ := json.Marshal(map[string]any{"model": "sim", "messages": []map[string]string{ // Strings always marshal.
		{"role": "user", "content": context + "."}, {"role": "assistant", "content": "Noted."}, {"role": "user", "content": question},
	}})
	req, w := httptest.NewRequest(http.MethodPost, "/v1/chat/completions", bytes.NewReader(body)), httptest.NewRecorder()
	req.Header.Set("Authorization", "Bearer application")
	a.model.ServeHTTP(w, req)
	var reply struct {
		Choices []struct{ Message struct{ Content string } }
	}
	if json.Unmarshal(w.Body.Bytes(), &reply) != nil || len(reply.Choices) == 0 {
		return fmt.Sprint("The model failed with HTTP ", w.Code)
	}
	return reply.Choices[0].Message.Content
}

// left counts the things that were made and not removed.
func (a *application) left() (left, made int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.things), a.made
}
