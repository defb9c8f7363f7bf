package endpoint

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"net/url"
	"slices"
	"strings"

	"crosstalk/canary"
)

// filler fills in a step's placeholders. It goes over the operator's text once, so
// what a value holds is never read as a placeholder or as syntax.
type filler struct {
	q question
	// slot stands for the prompt until the body is sent. No encoding changes it.
	slot string
}

// wordStep makes the call of one step, with the values in q.Using. A field, header or
// parameter whose value is missing is left out.
func wordStep(step canary.AppStep, q question) (call, error) {
	f := filler{q, rand.Text()}
	address, err := f.address(step)
	if err != nil {
		return call{}, err
	}
	cl := call{method: step.Method, address: address, header: http.Header{}}
	contentType := "application/json"
	switch {
	case step.Body != "":
		cl.body, err = f.json(string(step.Body))
	case step.Text != "":
		text, _ := f.fill(string(step.Text), nil)
		cl.body, contentType = f.spliced([]byte(text), q.Prompt.Reader), "text/plain; charset=utf-8"
	case step.Files != nil:
		cl.body, contentType, err = f.multipart(step)
	case step.Form != nil:
		contentType = "application/x-www-form-urlencoded"
		cl.body = f.spliced([]byte(f.form(step).Encode()), func() io.Reader { return &queryEscaper{text: q.Prompt.Reader()} })
	}
	if cl.body != nil {
		cl.header.Set("Content-Type", contentType)
	}
	for name, template := range step.Headers {
		if value, ok := f.fill(string(template), nil); ok {
			cl.header.Set(name, value)
		}
	}
	return cl, err
}

// value returns what a placeholder stands for, as a string or a json.Number.
func (f filler) value(name string) (value any, ok bool) {
	if name == canary.PromptValue || name == canary.DocumentValue {
		return f.slot, true
	}
	text, ok := f.q.Using.Values[name]
	return decodeJSON(string(text)), ok
}

// fill puts each value into template, through escape if that is set.
func (f filler) fill(template string, escape func(string) string) (text string, whole bool) {
	whole = true
	return canary.Fill(template, func(name string) string {
		value, ok := f.value(name)
		if whole = whole && ok; escape != nil {
			return escape(textOf(value))
		}
		return textOf(value)
	}), whole
}

var escapedBraces = strings.NewReplacer("%7B%7B", "{{", "%7D%7D", "}}")

// address takes the scheme and the host from the config alone. Values go only into
// the path and the query, percent-encoded.
func (f filler) address(step canary.AppStep) (string, error) {
	u, err := url.Parse(f.q.base)
	if err == nil && step.URL != "" {
		u, err = u.Parse(step.URL)
	}
	if err != nil {
		return "", errors.New("the URL does not parse")
	}
	climbs := false
	path, whole := f.fill(escapedBraces.Replace(u.EscapedPath()), func(value string) string {
		// Many servers decode a path before they route it.
		climbs = climbs || slices.ContainsFunc(strings.Split(strings.ReplaceAll(value, `\`, "/"), "/"), func(part string) bool { return strings.Trim(part, ".") == "" })
		return url.PathEscape(value)
	})
	if !whole || climbs {
		return "", errors.New("a value for the URL's path is missing, or would lead to another path")
	}
	var query []string
	for template := range strings.SplitSeq(string(step.Query), "&") {
		if parameter, ok := f.fill(template, url.QueryEscape); ok && parameter != "" {
			query = append(query, parameter)
		}
	}
	address := u.Scheme + "://" + u.Host + path
	if len(query) > 0 {
		address += "?" + strings.Join(query, "&")
	}
	if strings.Contains(address, f.slot) { // A URL cannot be streamed.
		text, err := io.ReadAll(f.q.Prompt.Reader())
		return strings.ReplaceAll(address, f.slot, strings.ReplaceAll(url.QueryEscape(string(text)), "+", "%20")), err
	}
	return address, nil
}

func (f filler) json(template string) (payload, error) {
	body, _ := f.fillJSON(decodeJSON(template))
	if fields, ok := body.(object); ok {
		addFields(fields, f.q.Tenant.Body)
	}
	envelope, err := json.Marshal(body)
	return f.spliced(envelope, func() io.Reader { return &escaper{text: f.q.Prompt.Reader()} }), err
}

// fillJSON fills in the strings under template. A placeholder that stands alone keeps
// its value's type, so that a numeric id goes back as a number.
func (f filler) fillJSON(template any) (_ any, whole bool) {
	switch template := template.(type) {
	case string:
		if names := canary.Placeholders(template); len(names) == 1 && canary.Fill(template, func(string) string { return "" }) == "" {
			return f.value(names[0])
		}
		return f.fill(template, nil)
	case []any:
		items := []any{}
		for _, item := range template {
			// An item such as {type: file, id: …} is no use without its id.
			filled, ok := f.fillJSON(item)
			if given, isObject := item.(object); ok && (!isObject || len(filled.(object)) == len(given)) {
				items = append(items, filled)
			}
		}
		return items, true
	case object:
		members := object{}
		for key, member := range template {
			if filled, ok := f.fillJSON(member); ok {
				members[key] = filled
			}
		}
		return members, true
	}
	return template, true
}

func (f filler) form(step canary.AppStep) url.Values {
	form := url.Values{}
	for name, template := range step.Form {
		if value, ok := f.fill(string(template), nil); ok {
			form.Set(name, value)
		}
	}
	for name, value := range f.q.Tenant.Body {
		if text, isString := decodeJSON(string(value)).(string); isString {
			value = canary.Secret(text)
		}
		form.Set(name, string(value))
	}
	return form
}

// multipart sends each file as plain text, under a name that no other probe's has.
func (f filler) multipart(step canary.AppStep) (_ payload, contentType string, err error) {
	var envelope bytes.Buffer
	w, form := multipart.NewWriter(&envelope), f.form(step)
	for _, name := range slices.Sorted(maps.Keys(form)) {
		err = errors.Join(err, w.WriteField(name, form.Get(name)))
	}
	filename, _ := f.fill("crosstalk-{{uuid}}.txt", nil)
	for _, name := range slices.Sorted(maps.Keys(step.Files)) {
		text, _ := f.fill(string(step.Files[name]), nil)
		part, err := w.CreatePart(textproto.MIMEHeader{
			"Content-Disposition": {multipart.FileContentDisposition(name, filename)}, "Content-Type": {"text/plain"},
		})
		if err != nil {
			return nil, "", err
		}
		_, _ = io.WriteString(part, text) // It writes to a buffer.
	}
	err = errors.Join(err, w.Close())
	return f.spliced(envelope.Bytes(), f.q.Prompt.Reader), w.FormDataContentType(), err
}

// spliced streams the prompt, as text encodes it, into each of envelope's slots. It is
// generated once more to be measured, and never held.
func (f filler) spliced(envelope []byte, text func() io.Reader) payload {
	parts := bytes.Split(envelope, []byte(f.slot))
	return func() (io.Reader, int64, error) {
		readers, length := []io.Reader{bytes.NewReader(parts[0])}, int64(len(parts[0]))
		for _, part := range parts[1:] {
			size, err := io.Copy(io.Discard, text())
			if err != nil {
				return nil, 0, err
			}
			readers, length = append(readers, text(), bytes.NewReader(part)), length+size+int64(len(part))
		}
		return io.MultiReader(readers...), length, nil
	}
}

// queryEscaper reads prompt text as the value of a form's field.
type queryEscaper struct {
	text   io.Reader
	unread string
}

func (e *queryEscaper) Read(p []byte) (int, error) {
	if e.unread == "" {
		n, err := e.text.Read(p)
		if n == 0 {
			return 0, err
		}
		e.unread = url.QueryEscape(string(p[:n]))
	}
	n := copy(p, e.unread)
	e.unread = e.unread[n:]
	return n, nil
}

// decodeJSON returns nil for what is not JSON. Numbers keep their digits.
func decodeJSON(text string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		return nil
	}
	return value
}

func textOf(value any) string {
	if number, ok := value.(json.Number); ok {
		return number.String()
	}
	text, _ := value.(string)
	return text
}

func jsonString(text string) canary.Secret {
	quoted, _ := json.Marshal(text) // Strings always marshal.
	return canary.Secret(quoted)
}
