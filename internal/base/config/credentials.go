package config

import (
	"errors"
	"regexp"
	"strings"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/credential"
)

var (
	credentialsForm    = form[*canary.Credentials]{credentialsSchema(), readCredentials}
	credentialTypeForm = oneOf(credentialTypes()...)
)

func credentialTypes() (names []string) {
	for _, t := range credential.Types {
		names = append(names, t.Name)
	}
	return names
}

const credentialTypeDoc = "The kind of credentials."

func credentialsSchema() schema {
	var variants []schema
	for _, t := range credential.Types {
		variant := sectionSchema(credentialFields(t, &canary.Credentials{}))
		variant["properties"].(schema)["type"] = schema{"const": t.Name, "description": credentialTypeDoc}
		variants = append(variants, variant)
	}
	return typed("object").with("anyOf", append(variants, typed("null")))
}

func readCredentials(n *node) *canary.Credentials {
	given := n.get("type")
	if given == nil {
		n.fail("type is missing; write a mapping that starts with type, one of %s", strings.Join(credentialTypes(), ", "))
		return nil
	}
	t, ok := credential.Named(credentialTypeForm.read(given))
	if !ok {
		return nil
	}
	c := &canary.Credentials{Settings: map[string]string{}, Secrets: map[string]canary.Secret{}, Dir: n.source.dir}
	n.readFields(credentialFields(t, c))
	return c
}

// credentialFields binds the fields of t to c.
func credentialFields(t credential.Type, c *canary.Credentials) []field {
	fields := []field{bind("type", &c.Type, credentialTypeForm, credentialTypeDoc).required("name the kind")}
	for _, f := range t.Fields {
		var bound field
		switch f.Kind {
		case credential.Secret:
			bound = bindEntry(f.Name, c.Secrets, credentialSecretForm, f.Doc).secret()
		case credential.Program:
			bound = bind(f.Name, &c.Command, commandForm, f.Doc)
		default:
			bound = bindEntry(f.Name, c.Settings, settingForm(f), f.Doc)
		}
		fields = append(fields, bound.required(f.Missing))
	}
	return fields
}

// bindEntry is bind for a value that is kept in a map, under the field's name.
func bindEntry[T comparable](name string, to map[string]T, f form[T], doc string) field {
	return field{name: name, doc: doc, schema: f.schema, read: func(n *node) {
		var zero T
		if value := f.read(n); value != zero {
			to[name] = value
		}
	}}
}

func settingForm(f credential.Field) form[string] {
	switch f.Kind {
	case credential.Words:
		return asText(listOf(textForm), func(words []string) string { return strings.Join(words, " ") })
	case credential.URL:
		return tokenURLForm
	case credential.Header:
		return headerNameForm
	case credential.Switch:
		return asText(switchForm, func(on bool) string { return map[bool]string{true: "true"}[on] })
	case credential.Span:
		return asText(durationForm, time.Duration.String)
	}
	if f.Choices != nil {
		return oneOf(f.Choices...)
	}
	return textForm
}

func asText[T any](f form[T], write func(T) string) form[string] {
	return form[string]{f.schema, func(n *node) string { return write(f.read(n)) }}
}

var (
	credentialSecretForm = single(typed("string", "number"), func(text string) (canary.Secret, error) {
		switch {
		case text == "":
			return "", errors.New("is empty; give it a value")
		case strings.HasPrefix(text, `"`) || strings.HasPrefix(text, "'"):
			return "", errors.New("starts with a quote, which would be sent as part of it; remove the quotes from the file or variable")
		}
		return canary.Secret(text), nil
	})

	secretInQuery = regexp.MustCompile(`(?i)secret|key|token|password|assertion`)
	tokenURLForm  = single(typed("string"), func(text string) (string, error) {
		u, err := parseShownURL(text)
		if err == nil && secretInQuery.MatchString(u.RawQuery) {
			return "", errors.New("seems to hold a secret in its query, and this URL is shown in pages and evidence; remove it")
		}
		return text, err
	})

	argumentsForm = listOf(lineSecretForm)
	commandForm   = form[[]canary.Secret]{argumentsForm.schema, readCommand}
)

// readCommand takes a list, or one line of plain words.
func readCommand(n *node) []canary.Secret {
	n.secrecy = onlineSecret // An argument may be one.
	words := argumentsForm.read(n)
	if !n.usable() {
		return nil
	}
	if n.shape == scalar {
		line := string(words[0])
		if strings.ContainsAny(line, "\"'`\\|&;<>()$*") {
			n.fail("is run without a shell; write a list of the program and its arguments, as in [vault, read, -field=token, secret/alpha]")
		}
		words = nil
		for word := range strings.FieldsSeq(line) {
			words = append(words, canary.Secret(word))
		}
	}
	if len(words) == 0 || words[0] == "" {
		n.fail("names no program; write a list of the program and its arguments")
	}
	return words
}

// finishCredentials checks a tenant's credentials against the rest of it and its
// target, and returns what names the account behind them, or "" if they have a mistake.
func finishCredentials(item *node, tenant canary.Tenant, targetURL string) (identity string) {
	n, c := item.at("credentials"), *tenant.Credentials
	t, _ := credential.Named(c.Type)
	header := credential.HeaderOf(c)
	_, replaced := tenant.Headers[header]
	switch p := t.Check(c, targetURL); {
	case tenant.Key != "":
		item.at("key").fail("cannot be used with credentials; keep one of the two, and put a gateway's own key in headers")
	case replaced:
		n.fail("are sent in the header %s, which headers sets too; remove one of the two", header)
	case p != nil:
		n.at(p.Field).fail("%s", p.Text)
	default:
		return t.Identity(c)
	}
	return ""
}
