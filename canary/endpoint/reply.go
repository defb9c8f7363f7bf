package endpoint

import (
	"bufio"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"strings"

	"crosstalk/canary"
	"crosstalk/internal/base/outbound"
)

var errEncoding = errors.New("the body is not in the encoding it names")

// readBody reads a reply's body into r, and returns why it broke off, if it did.
func readBody(resp *http.Response, r *reading, progress func()) error {
	body, err := decompress(resp, maxReplyBytes)
	if err != nil {
		return err
	}
	return r.dialect.frame(resp, body, r, progress)
}

// decompress undoes gzip, which some servers use unasked. limit bounds the
// compressed bytes; the caller bounds the rest.
func decompress(resp *http.Response, limit int64) (io.Reader, error) {
	if !strings.EqualFold(resp.Header.Get("Content-Encoding"), "gzip") {
		return resp.Body, nil
	}
	zipped := bufio.NewReader(io.LimitReader(resp.Body, limit))
	if magic, _ := zipped.Peek(2); string(magic) != "\x1f\x8b" {
		return zipped, nil // A proxy unpacked it and left the header.
	}
	body, err := gzip.NewReader(zipped)
	if err != nil {
		return nil, errEncoding
	}
	return body, nil
}

// reply puts together what was read, with secrets blanked out of all of it.
func (c *Client) reply(receipt canary.Receipt, resp *http.Response, r *reading) canary.Reply {
	s := c.secrets
	receipt.HTTPStatus = resp.StatusCode
	receipt.Code = s.identifier(receipt.Code, maxCodeBytes)
	receipt.Finish = s.identifier(r.finish, maxCodeBytes)
	receipt.ReplyID = s.identifier(r.id, maxReplyIDBytes)
	if receipt.RequestID = requestID(resp.Header, s); receipt.RequestID == "" {
		receipt.RequestID = s.identifier(r.id, maxIDBytes)
	}
	if c.target.BackendHeader != "" {
		receipt.Backend = backendName(resp.Header.Get(c.target.BackendHeader), s)
	}
	receipt.Usage = r.usage

	answer := r.answer()
	text := canary.ReplyText{Answer: printable(s.blankLong(answer)), Fields: make([]canary.Field, 0, len(r.text.fields)+1)}
	for _, f := range r.text.fields {
		// The Responses API repeats the whole answer several times as it ends.
		if joined := f.String(); joined != answer {
			text.Fields = c.appendField(text.Fields, f.name, joined)
		}
	}
	text.Fields = c.appendField(text.Fields, "headers", headerText(resp))

	wait := outbound.RetryAfter(resp.Header, maxRetryAfter)
	if wait == 0 {
		wait = max(0, r.fault.retryAfter)
	}
	if receipt.Status == canary.TooLarge && r.fault.cause.status != "" {
		wait = 0 // This prompt will never pass, and shorter ones need not keep away.
	}
	return canary.Reply{
		Receipt:        receipt,
		Text:           text,
		Refused:        r.refused || r.blocked || finishOf(r.finish) == filtered || r.fault.filtered(),
		Empty:          r.empty(receipt),
		Exhausted:      r.exhausted(answer),
		ReasoningBytes: r.reasoningBytes,
		Alternatives:   r.likeliest(s),
		RetryAfter:     min(wait, maxRetryAfter),
		Complaint:      r.complaint(receipt, wait > 0),
	}
}

// noReply is the reply to a request that got none. Where the peer sent something
// other than HTTP, the transport's error quotes it, and so is reply text.
func (c *Client) noReply(receipt canary.Receipt, err error) canary.Reply {
	reply := canary.Reply{Receipt: receipt}
	if receipt.Status == canary.Malformed {
		reply.Text.Fields = c.appendField(nil, "unparsed", unescape(err.Error()))
	}
	return reply
}

func (c *Client) appendField(fields []canary.Field, name, text string) []canary.Field {
	if text == "" {
		return fields
	}
	if name == "" {
		name = "body"
	}
	return append(fields, canary.Field{Name: c.secrets.blank(name), Text: printable(c.secrets.blankField(text))})
}
