package config

import (
	"fmt"
	"slices"
	"strings"

	"crosstalk/canary"
	"crosstalk/internal/base/receiver"
)

var (
	receiverTypeForm = oneOf(receiverTypeNames()...)
	severityForm     = oneOf(canary.Critical, canary.Warning)

	receiversForm = distinctNames(listOf(form[Receiver]{receiverSchema(), readReceiver}), func(r Receiver) string { return r.Name })

	oneURLForm = form[[]canary.Secret]{secretURLForm.schema, func(n *node) []canary.Secret {
		return []canary.Secret{secretURLForm.read(n)}
	}}
	urlsForm = checked(listOf(secretURLForm), func(n *node, urls []canary.Secret) {
		if urls == nil {
			n.fail("is empty; list at least one address")
		}
	})
	tokenForm = checked(keyForm, func(n *node, token canary.Secret) {
		if token == "" {
			n.fail("is empty; give it a value")
		}
	})
)

func receiverTypeNames() (names []receiver.TypeName) {
	for _, t := range receiver.Types() {
		names = append(names, t.Name)
	}
	return names
}

// anyReceiverType lists the types in words.
func anyReceiverType() string {
	var names []string
	for _, name := range receiverTypeNames() {
		names = append(names, string(name))
	}
	return strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
}

// receiverFields depend on r.Type.
func receiverFields(r *Receiver) []field {
	fields := []field{
		bind("type", &r.Type, receiverTypeForm, "The kind of receiver.").required("use " + anyReceiverType()),
		bind("name", &r.Name, nameForm, "Names the receiver on incident pages. Default: its type, numbered if that repeats."),
		bind("severities", &r.Severities, listOf(severityForm), "Sends only incidents of these severities. Default: all."),
		bind("labels", &r.Labels, labelsForm, "Sends only incidents of targets that have all these labels."),
	}
	for _, f := range r.Type.Type().Fields {
		fields = append(fields, ownField(r, f).required(f.Missing))
	}
	return append(fields, transportFields(&r.Transport, "the receiver")...)
}

// ownField binds one of the fields that only r's type has.
func ownField(r *Receiver, f receiver.Field) field {
	if f.Default != "" {
		f.Doc = strings.TrimSpace(f.Doc + " Default: " + f.Default)
	}
	switch f.Sets {
	case receiver.SetsURL:
		return bind(f.Name, &r.URLs, oneURLForm, f.Doc).secret()
	case receiver.SetsURLs:
		return bind(f.Name, &r.URLs, urlsForm, f.Doc).secret()
	case receiver.SetsChannel:
		return bind(f.Name, &r.Channel, textForm, f.Doc)
	}
	token := tokenForm
	if f.Check != nil {
		token = single(typed("string"), func(text string) (canary.Secret, error) { return canary.Secret(text), f.Check(text) })
	}
	return bind(f.Name, &r.Token, token, f.Doc).secret()
}

func receiverSchema() schema {
	var variants []schema
	for _, t := range receiverTypeNames() {
		variant := sectionSchema(receiverFields(&Receiver{Type: t}))
		variant["properties"].(schema)["type"] = schema{"const": t, "description": "The kind of receiver."}
		variants = append(variants, variant)
	}
	return typed("object").with("oneOf", variants)
}

func readReceiver(n *node) (r Receiver) {
	given := n.get("type")
	if given == nil {
		n.fail("type is missing; start the receiver with type: %s", anyReceiverType())
		return r
	}
	if r.Type = receiverTypeForm.read(given); r.Type == "" {
		return r
	}
	n.readFields(receiverFields(&r))
	t := r.Type.Type()
	if t.Check != nil {
		t.Check(receiverEntry{n})
	}
	for _, f := range t.Fields {
		if r.URLs == nil && f.Default != "" {
			r.URLs = []canary.Secret{canary.Secret(f.Default)}
		}
	}
	r.Incomplete = !n.usable()
	return r
}

// receiverEntry lets a type of receiver check its own fields.
type receiverEntry struct{ n *node }

func (e receiverEntry) Has(field string) bool        { return e.n.get(field) != nil || e.n.misspelt(field) }
func (e receiverEntry) Require(field, remedy string) { e.n.require(field, remedy) }

func (e receiverEntry) Refuse(field, problem string) {
	if c := e.n.get(field); c != nil {
		c.fail("%s", problem)
	}
}

// finishReceivers names the unnamed, and points out routes that nothing takes.
func finishReceivers(root *node, c *configDraft) {
	taken := map[string]bool{}
	for _, r := range c.Alerts {
		taken[strings.ToLower(r.Name)] = true
	}
	numbers := map[receiver.TypeName]int{}
	for i, n := range root.get("alerts").items() {
		r := &c.Alerts[i]
		for r.Name == "" && r.Type != "" {
			numbers[r.Type]++
			if name := strings.TrimSuffix(fmt.Sprintf("%s-%d", r.Type, numbers[r.Type]), "-1"); !taken[name] {
				r.Name = name
			}
		}
		if len(r.Labels) > 0 && !slices.ContainsFunc(c.Targets, func(t canary.Target) bool { return t.HasLabels(r.Labels) }) {
			n.at("labels").warn("match no target, so this receiver gets no incident; check them against the targets' labels")
		}
	}
}
