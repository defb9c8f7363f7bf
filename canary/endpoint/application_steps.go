package endpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"crosstalk/canary"
	"crosstalk/internal/base/wait"
)

const (
	// maxKeptBytes bounds a value that a set-up step keeps.
	maxKeptBytes = 8192
	// cleanUpTimeout bounds one probe's clean-up. Once its round has been stopped,
	// that and a set-up step in flight get stopGrace.
	cleanUpTimeout = 30 * time.Second
	stopGrace      = 5 * time.Second
	cleanUpTries   = 3
)

// errand is one probe of an application, with the steps around it.
type errand struct {
	client *Client
	app    *canary.Application
	req    canary.Request
	// values holds each placeholder's value as JSON.
	values map[string]canary.Secret
	// fields holds the strings of the set-up steps' replies.
	fields []canary.Field
}

// sendToApplication runs the set-up steps, and then asks or fetches.
func (c *Client) sendToApplication(ctx context.Context, req canary.Request) canary.Reply {
	app := c.target.Application
	e := &errand{client: c, app: app, req: req, values: map[string]canary.Secret{
		canary.TenantValue: jsonString(req.Tenant.Name), canary.KeyValue: jsonString(string(req.Tenant.Key)),
		canary.ModelValue: jsonString(c.target.Model), canary.ReplyTokensValue: canary.Secret(strconv.Itoa(req.ReplyTokens)),
		canary.UUIDValue: jsonString(uuid.NewString()),
	}}
	if e.madeUp(canary.ConversationValue) {
		e.values[canary.ConversationValue] = jsonString(uuid.NewString())
	}
	if slices.ContainsFunc(app.Steps(), func(s canary.AppStep) bool { return s.Takes(canary.KeyValue) }) {
		e.req.Tenant.Key = "" // The steps say where it goes.
	}

	var reply canary.Reply
	if req.Using != nil && req.Using.Tenant == req.Tenant.Name {
		e.values = maps.Clone(req.Using.Values)
		e.values[canary.ReplyTokensValue] = canary.Secret(strconv.Itoa(req.ReplyTokens))
		reply = e.ask(ctx, e.values)
	} else {
		reply = e.setUp(ctx)
		borrowed := e.borrowed()
		if reply.Status == canary.Answered && !req.Upload {
			reply = e.ask(ctx, borrowed)
		}
		reply.Made = &canary.Made{Tenant: req.Tenant.Name, Values: e.values, CleanUp: func(ctx context.Context) error { return e.cleanUp(ctx, borrowed) }}
	}
	reply.Text.Fields = append(reply.Text.Fields, e.fields...)
	e.blankLogins(&reply)
	return reply
}

// madeUp reports whether no set-up step keeps that value.
func (e *errand) madeUp(name string) bool {
	return !slices.ContainsFunc(e.app.Setup, func(s canary.AppStep) bool { return s.Keep[name] != "" })
}

// borrowed returns the probe's values, with the other tenant's in place of those that it borrows.
func (e *errand) borrowed() map[string]canary.Secret {
	values := maps.Clone(e.values)
	for name := range strings.FieldsSeq(e.req.Borrows) {
		if e.req.Using != nil && e.req.Using.Values[name] != "" {
			values[name] = e.req.Using.Values[name]
		}
	}
	return values
}

// setUp returns the last step's reply, which is Answered if all went well.
func (e *errand) setUp(ctx context.Context) canary.Reply {
	reply := canary.Reply{Receipt: canary.Receipt{Status: canary.Answered}}
	start := time.Now()
	// A step that is cut short may still make something, and only its reply says what.
	graced, cancel := withGrace(ctx)
	defer cancel()
	for i, step := range e.app.Setup {
		if !e.req.Upload && e.app.ForDocument(step) {
			continue
		}
		if end := stopped(ctx); end.status != "" {
			return canary.Reply{Receipt: canary.Receipt{Status: end.status, SentAt: start, Duration: time.Since(start)}}
		}
		var kept map[string]canary.Secret
		reply, kept = e.run(graced, step, e.values)
		maps.Copy(e.values, kept)
		for _, f := range reply.Text.Fields {
			e.fields = append(e.fields, canary.Field{Name: canary.SetupCode(i+1) + "." + f.Name, Text: f.Text})
		}
		reply.Text, reply.SentAt, reply.Duration = canary.ReplyText{}, start, time.Since(start)
		switch {
		case reply.Status == canary.Answered && len(kept) == len(step.Keep):
			continue
		case reply.Status == canary.Answered:
			reply.Status = canary.Malformed
		case reply.Status == canary.OverLimit:
			reply.Status = canary.Rejected
		}
		reply.Complaint = canary.Complaint{} // It is not about the prompt.
		if reply.HTTPStatus != 0 {
			reply.Code = canary.SetupCode(i + 1)
		}
		break
	}
	return reply
}

// withGrace returns a context that ends stopGrace after ctx does, for the same cause.
func withGrace(ctx context.Context) (context.Context, func()) {
	graced, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, func() { cancel(context.Cause(ctx)) }) })
	return graced, func() { stop(); cancel(nil) }
}

func (e *errand) ask(ctx context.Context, values map[string]canary.Secret) canary.Reply {
	for i, step := range e.app.Fetch {
		if e.req.Fetch == canary.FetchName(i) {
			reply, _ := e.run(ctx, step, values)
			return reply
		}
	}
	req := e.req
	req.Using, req.Stream = &canary.Made{Values: values}, true // The application decides whether it streams.
	reply := e.client.send(ctx, req)
	if reply.Status == canary.Malformed && (reply.Code == codeOtherAPI || reply.Code == codeNotJSON) {
		reply.Code = codeNoAnswer
	}
	return reply
}

// run sends a step that is not the question, and returns the values that it keeps.
func (e *errand) run(ctx context.Context, step canary.AppStep, values map[string]canary.Secret) (canary.Reply, map[string]canary.Secret) {
	c, sentAt := e.client, time.Now()
	receipt := func(end ending) canary.Receipt {
		return canary.Receipt{Status: end.status, Code: end.code, SentAt: sentAt, Duration: time.Since(sentAt)}
	}
	q := question{Request: e.req, base: c.base(e.req.Backend)}
	q.Using = &canary.Made{Values: values}
	cl, err := wordStep(step, q)
	if err != nil {
		return canary.Reply{Receipt: receipt(unbuilt(ctx, err))}, nil
	}
	cl.header.Set("X-Client-Request-Id", strconv.FormatInt(int64(e.req.ProbeID), 10))
	resp, end := c.do(ctx, cl, e.req.Tenant, e.req.Backend)
	if resp == nil {
		return canary.Reply{Receipt: receipt(end)}, nil
	}
	defer resp.Body.Close()
	reader := keeper{step.Keep, map[string]canary.Secret{}}
	r := newReading(reader)
	if err := readBody(resp, r, func() {}); err != nil {
		end = cmp.Or(stopped(ctx), ending{canary.CutOff, codeReset})
	}
	reply := c.reply(receipt(r.conclude(resp, end)), resp, r)
	if reply.Empty = false; resp.StatusCode/100 != 2 {
		return reply, nil // The id in a refusal may name something that is not ours to remove.
	}
	return reply, reader.kept
}

// keeper reads the reply to a step that is not the question. It need not be JSON.
type keeper struct {
	places map[string]string
	kept   map[string]canary.Secret
}

func (k keeper) frame(resp *http.Response, body io.Reader, r *reading, progress func()) error {
	for name, place := range k.places {
		if header, ok := strings.CutPrefix(place, canary.InHeader); ok {
			k.keep(name, &node{kind: stringKind, text: resp.Header.Get(header)})
		}
	}
	err := frameLoosely(body, r, progress)
	r.known, r.broken = true, err != nil
	return err
}

func (k keeper) read(event *node, _ *reading) {
	for name, place := range k.places {
		k.keep(name, pickFirst(event, place))
	}
}

// keep takes the first string or number that is short and on one line.
func (k keeper) keep(name string, n *node) {
	switch text := n.scalar(); {
	case k.kept[name] != "", text == "", len(text) > maxKeptBytes, hasControl(text):
	case n.is(stringKind):
		k.kept[name] = jsonString(text)
	case textOf(decodeJSON(text)) == text:
		k.kept[name] = canary.Secret(strings.Clone(text))
	}
}

func (keeper) finished(*reading) bool { return true }

// blankLogins hides the tokens that login steps were given.
func (e *errand) blankLogins(reply *canary.Reply) {
	var s secretSet
	for name, value := range e.values {
		if e.app.IsLogin(name) {
			s.add(textOf(decodeJSON(string(value))))
		}
	}
	texts := []*string{&reply.Text.Answer, &reply.Code, &reply.RequestID, &reply.Backend}
	for i := range reply.Text.Fields {
		texts = append(texts, &reply.Text.Fields[i].Text)
	}
	for _, text := range texts {
		*text = s.blankLong(*text)
	}
}

// cleanUp runs each clean-up step whose values the set-up got. asked is what the
// question went with.
func (e *errand) cleanUp(ctx context.Context, asked map[string]canary.Secret) (err error) {
	ctx, cancel := withGrace(ctx)
	defer cancel()
	ctx, stop := context.WithTimeoutCause(ctx, cleanUpTimeout, errTimedOut)
	defer stop()
	for i, step := range e.app.Cleanup {
		if slices.ContainsFunc(step.Uses, func(name string) bool { return e.values[name] == "" }) {
			continue
		}
		// Naming a conversation that only another tenant has may have opened one of that name.
		if name := canary.ConversationValue; step.Takes(name) && e.madeUp(name) && asked[name] != e.values[name] {
			e.run(ctx, step, asked)
		}
		if failure, ok := e.remove(ctx, step); !ok {
			err = errors.Join(err, fmt.Errorf("clean-up step %d: %s", i+1, explanation{cause: "it ended as " + string(failure.Status)}.describe(failure)))
		}
	}
	return err
}

// remove tries a step again after a failure that may pass. What is gone already counts as removed.
func (e *errand) remove(ctx context.Context, step canary.AppStep) (canary.Receipt, bool) {
	for try := 1; ; try++ {
		reply, _ := e.run(ctx, step, e.values)
		gone := reply.Status == canary.Answered || reply.HTTPStatus == http.StatusNotFound || reply.HTTPStatus == http.StatusGone
		if gone || try == cleanUpTries || reply.Status != canary.Throttled && reply.Status != canary.ServerError {
			return reply.Receipt, gone
		}
		wait.Sleep(ctx, max(reply.RetryAfter, time.Duration(try)*100*time.Millisecond))
	}
}

// setupExplanation words a probe that got no further than a set-up step, unless its
// status says enough.
func setupExplanation(r canary.Receipt) (explanation, bool) {
	step := fmt.Sprint("set-up step ", r.FailedSetup())
	switch {
	case r.FailedSetup() == 0, r.Status == canary.Throttled, r.Status == canary.OutOfQuota:
		return explanation{}, false
	case r.Status == canary.Unauthorized:
		return explanation{step + " was refused", "check the tenant's credentials, and that it may make this request"}, true
	case r.Status == canary.Malformed && r.HTTPStatus/100 == 2:
		return explanation{step + " gave no usable value where its keep says", "check those paths against the application's reply"}, true
	}
	return explanation{step + " failed", "check its method, url and body, and the application's log"}, true
}

// addApplication adds the fixed strings of an application's steps, any of which may be a password.
func (s *secretSet) addApplication(app *canary.Application) {
	p := parser{maxValues: maxValues}
	for _, step := range app.Steps() {
		root, _, _ := p.parse(string(step.Body))
		s.addStrings(root)
		for _, value := range step.Form {
			s.add(string(value))
		}
		for name, value := range step.Headers {
			if name != "Accept" && name != "Content-Type" {
				s.addHeader(string(value))
			}
		}
		for parameter := range strings.SplitSeq(string(step.Query), "&") {
			_, value, _ := strings.Cut(parameter, "=")
			s.add(value)
		}
	}
}
