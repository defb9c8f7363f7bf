package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"crosstalk/canary"
)

// requestDraft is an application's request, and where its reply has what.
type requestDraft struct {
	canary.AppStep
	answer string
	usage  usagePaths
}

type usagePaths struct{ prompt, reply string }

var (
	requestForm = section(requestDraft{}, func(r *requestDraft) []field {
		return append(stepFields(&r.AppStep),
			bind("answer", &r.answer, pathForm, "Where a JSON reply, or each event of a stream, has the answer, as in result.text. Default: the reply is text."),
			bind("usage", &r.usage, usageForm, "Where the reply counts tokens, for the budget. Default: they are estimated."))
	}, func(n *node, r *requestDraft) { finishStep(n, &r.AppStep, http.MethodGet) })

	usageForm = section(usagePaths{}, func(u *usagePaths) []field {
		return []field{
			bind("prompt", &u.prompt, pathForm, "Where the reply counts the prompt's tokens."),
			bind("reply", &u.reply, pathForm, "Where it counts its own."),
		}
	}, nil)

	setupForm = stepsForm(http.MethodPost, func(s *canary.AppStep) []field {
		return []field{
			bind("keep", &s.Keep, keepForm, "Values for later steps, by name: where the reply has each, as in id or header:Location."),
			bind("login", &s.Login, listOf(single(typed("string"), parseText)), "The kept values that are the tenant's credentials, which no other tenant tries. Default: those that a header such as Authorization takes."),
			bind("ready_within", &s.ReadyWithin, durationForm, "How long a document may take to become retrievable. Default: 30s."),
		}
	})
	fetchForm   = stepsForm(http.MethodGet, func(*canary.AppStep) []field { return nil })
	cleanupForm = stepsForm(http.MethodDelete, func(*canary.AppStep) []field { return nil })

	methodForm = single(enumSchema(methods), func(text string) (string, error) {
		if !slices.Contains(methods, strings.ToUpper(text)) {
			return "", errors.New("is not a known method; use one of " + strings.Join(methods, ", "))
		}
		return strings.ToUpper(text), nil
	})
	methods = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}
)

const defaultReadyWithin = 30 * time.Second

// stepsForm reads steps whose method, if they send nothing, is bodiless by default.
func stepsForm(bodiless string, more func(*canary.AppStep) []field) form[[]canary.AppStep] {
	return listOf(section(canary.AppStep{}, func(s *canary.AppStep) []field {
		url := bind("url", &s.URL, stepURLForm, "A path on the target's host, or a whole URL.").required("give the step one, such as /api/conversations")
		return slices.Concat([]field{url}, stepFields(s), more(s))
	}, func(n *node, s *canary.AppStep) {
		finishStep(n, s, bodiless)
		if s.URL = s.TakeURL(s.URL); s.Takes(canary.DocumentValue) {
			s.ReadyWithin = cmp.Or(s.ReadyWithin, defaultReadyWithin)
		}
	}))
}

func stepFields(s *canary.AppStep) []field {
	fields := mapOf(parseText, templateForm)
	return []field{
		bind("method", &s.Method, methodForm, "The HTTP method. Default: POST with a body; without one GET, or POST in setup and DELETE in cleanup."),
		bind("headers", &s.Headers, templated(headersForm), "Headers of this request.").secret(),
		bind("body", &s.Body, templated(stepBodyForm), "A body, sent as JSON.").secret(),
		bind("text", &s.Text, templated(templateForm), "A body, sent as plain text.").secret(),
		bind("form", &s.Form, templated(fields), "The fields of a form.").secret(),
		bind("files", &s.Files, fields, "The files of a multipart form, by field."),
	}
}

func finishStep(n *node, s *canary.AppStep, bodiless string) {
	bodies := slices.DeleteFunc([]*node{n.get("body"), n.get("text"), cmp.Or(n.get("form"), n.get("files"))}, func(c *node) bool { return c == nil })
	if len(bodies) > 1 {
		bodies[1].fail("is a second body; keep one of body, text and form")
	}
	if len(bodies) > 0 {
		bodiless = http.MethodPost
	}
	s.Method = cmp.Or(s.Method, bodiless)
	for name, value := range s.Headers {
		if names := canary.Placeholders(string(value)); slices.Contains(names, canary.PromptValue) || slices.Contains(names, canary.DocumentValue) {
			n.at("headers").fail("cannot hold a prompt or a document, which have line breaks; send it in the body")
		} else if name == "Host" {
			n.at("headers").fail("cannot set Host for one request; set it in the target's headers")
		}
	}
}

// templated lets the secrets of f be placeholders, which elsewhere are a template left unrendered.
func templated[T any](f form[T]) form[T] {
	return form[T]{f.schema, func(n *node) T {
		n.template = true
		return f.read(n)
	}}
}

var (
	templateForm = single(typed("string", "number", "boolean"), func(text string) (canary.Secret, error) { return canary.Secret(text), nil })

	// stepBodyForm takes a mapping or a list, or the JSON of one in a string.
	stepBodyForm = form[canary.Secret]{typed("object", "array", "string"), func(n *node) canary.Secret {
		value := jsonValue(n)
		if text, ok := value.(string); ok && n.usable() {
			if !json.Valid([]byte(text)) {
				n.fail(`is not JSON; write a mapping, as in {question: "{{prompt}}"}, or use text for a body that is plain text`)
				return ""
			}
			value = json.RawMessage(text)
		}
		text, _ := json.Marshal(value) // jsonValue returns only what marshals.
		return canary.Secret(text)
	}}

	stepURLForm = single(typed("string"), func(text string) (string, error) {
		whole := text
		if strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "//") {
			whole = "http://host" + text
		} else if !strings.HasPrefix(text, "http") {
			return "", errors.New("is neither a path nor a whole URL; start it with / or with http, since a value may not choose the host")
		}
		_, err := parseShownURL(whole)
		return text, err
	})

	pathForm = single(typed("string", "number"), parsePath)
	keepForm = mapOf(func(name string) (string, error) {
		if !slices.Equal(canary.Placeholders("{{"+name+"}}"), []string{name}) {
			return "", errors.New("cannot name a value; use letters, digits and underscores")
		}
		return name, nil
	}, single(typed("string"), func(text string) (string, error) {
		if header, ok := strings.CutPrefix(text, canary.InHeader); ok {
			name, err := parseHeaderName(strings.TrimSpace(header))
			return canary.InHeader + name, err
		}
		return parsePath(text)
	}))

	jsonPathPattern = regexp.MustCompile(`^[^.\s{}()?]+(\.[^.\s{}()?]+)*$`)
)

// parsePath also takes the ways of JSONPath and jq: $.choices[0].text and .choices[].text.
func parsePath(text string) (string, error) {
	path := strings.TrimPrefix(strings.NewReplacer("[]", ".*", "[", ".", "]", "").Replace(strings.TrimPrefix(text, "$")), ".")
	if !jsonPathPattern.MatchString(path) {
		return "", errors.New("is not a path into JSON; write keys and positions with dots between, as in choices.0.text")
	}
	return path, nil
}
