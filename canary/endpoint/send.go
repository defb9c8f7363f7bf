package endpoint

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"crosstalk/canary"
)

// defaultReplyTokens is the allowance when neither request nor target sets one.
const defaultReplyTokens = 256

// Send makes one request and returns what came back, whole or not. Every failure is
// a Status: Interrupted when ctx ends, TimedOut after the target's timeout, and
// Cancelled after a planned cancel, unless the reply had finished by then.
//
// A request is sent again only when the server turned it down, before generating
// anything, for a parameter that can be put another way. The client remembers what
// worked if the server named the cause, and the text of the rejection stays in the
// reply's fields. It is also sent again, once, with a renewed credential after that was refused.
// Either needs the leave of req.MayResend.
func (c *Client) Send(ctx context.Context, req canary.Request) canary.Reply {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timeout := cmp.Or(req.Timeout, c.target.Timeout)
	timer := time.AfterFunc(timeout, func() { cancel(errTimedOut) })
	defer timer.Stop()
	ask := req.MayResend
	req.MayResend = func(rejected canary.Receipt) bool {
		timer.Stop()
		defer timer.Reset(timeout)
		// Once ctx has ended no request leaves, and the next exchange says why.
		return ask == nil || ask(rejected) || ctx.Err() != nil
	}
	req.ReplyTokens = cmp.Or(req.ReplyTokens, c.target.ReplyTokens, defaultReplyTokens)
	if c.target.API == canary.HTTP {
		return c.sendToApplication(ctx, req)
	}
	return c.send(ctx, req)
}

func (c *Client) send(ctx context.Context, req canary.Request) canary.Reply {
	var (
		initial = quirks(c.quirks.Load())
		flipped quirks
		renewed bool
		earlier []canary.Field
	)
	for {
		q := question{Request: req, base: c.base(req.Backend), model: c.target.Model, quirks: initial ^ flipped}
		q.adapt(c.target.API)
		reply, r := c.exchange(ctx, q)
		mended := false
		if !renewed && r != nil && !r.generated && c.credentialOf(req.Tenant).Refused(reply.HTTPStatus, reply.SentAt) {
			renewed, mended = true, true
		} else if quirk := c.quirkFor(q, reply.Receipt, r); quirk != 0 && !flipped.has(quirk) && q.Fetch == "" {
			flipped, mended = flipped|quirk, true
		}
		if mended && req.MayResend(reply.Receipt) {
			earlier = append(earlier, reply.Text.Fields...)
			continue
		}
		if flipped != 0 && reply.Status == canary.Answered && r.generated {
			c.quirks.Or(uint32(flipped &^ initial &^ guesses))
			c.quirks.And(^uint32(flipped & initial))
		}
		c.quirks.Or(uint32(samplingQuirk(reply, r)))
		if q.Shape != req.Shape && reply.Status == canary.Answered {
			reply.Code = canary.SentPlain
		}
		for _, f := range earlier {
			reply.Text.Fields = append(reply.Text.Fields, canary.Field{Name: "rejected." + f.Name, Text: f.Text})
		}
		return reply
	}
}

// exchange sends q once. The reading is nil when no reply came.
func (c *Client) exchange(ctx context.Context, q question) (canary.Reply, *reading) {
	ctx, f := newFlight(ctx, q.Delivery, q.Began)
	defer f.land()
	req, err := c.probeRequest(ctx, q, f)
	if err != nil {
		e := unbuilt(ctx, err)
		return canary.Reply{Receipt: canary.Receipt{Status: e.status, Code: e.code, SentAt: time.Now()}}, nil
	}
	transport := c.kept
	if q.NewConnection || q.Stream && q.quirks.has(hangsUp) {
		transport = c.single
	}

	f.sentAt = time.Now()
	resp, err := roundTrip(transport, req)
	if err != nil {
		return c.noReply(f.receipt(cmp.Or(stopped(ctx), unreached(err))), err), nil
	}
	defer resp.Body.Close()
	if resp.Header.Get("Server") == "llama.cpp" {
		c.quirks.Or(uint32(hangsUp))
	}

	r := newReading(c.dialect)
	r.allowance, r.content.encoded = q.ReplyTokens, q.Shape == canary.InSchema
	if q.Logprobs {
		r.expectLogprobs()
	}
	var broke ending
	if err := readBody(resp, r, func() { f.progress(r) }); err != nil {
		broke = cmp.Or(stopped(ctx), ending{canary.CutOff, codeReset})
		if errors.Is(err, errEncoding) && ctx.Err() == nil {
			broke = ending{canary.Malformed, codeEncoding}
		}
	}
	return c.reply(f.receipt(r.conclude(resp, broke)), resp, r), r
}

func (c *Client) probeRequest(ctx context.Context, q question, f *flight) (*http.Request, error) {
	cl, err := c.dialect.ask(q)
	if err != nil {
		return nil, err
	}
	if cl.header == nil {
		cl.header = http.Header{}
	}
	cl.header["X-Client-Request-Id"] = []string{strconv.FormatInt(int64(q.ProbeID), 10)}
	if q.CallerID != "" {
		cl.header["X-Request-Id"] = []string{q.CallerID}
	}
	req, err := c.newRequest(ctx, cl, q.Tenant, q.Backend)
	if err == nil && req.Body != nil && q.CancelAt == canary.DuringUpload {
		req.Body = io.NopCloser(f.upload(req.Body, req.ContentLength))
	}
	return req, err
}
