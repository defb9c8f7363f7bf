package web

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
)

// receipt is what a change tells its caller, in the API and beside its form.
type receipt struct {
	Changed bool   `json:"changed" doc:"False if things were so already. Nothing is recorded then."`
	Message string `json:"message"`
}

func changed(format string, args ...any) receipt { return receipt{true, fmt.Sprintf(format, args...)} }

func alreadySo(format string, args ...any) receipt {
	return receipt{false, fmt.Sprintf(format, args...)}
}

// teller is a result that holds a receipt, as that of every change does.
type teller interface{ told() manyReceipt }

func (o receipt) told() manyReceipt     { return manyReceipt{receipt: o, Complete: true} }
func (m manyReceipt) told() manyReceipt { return m }

// scriptHeader is set on a form that forms.js sends.
const scriptHeader = "Crosstalk-Script"

func (op operation) serveForm(c *call) error {
	out, err := op.run(c)
	if err != nil {
		return err
	}
	return op.form(c, out)
}

type receiptPage struct {
	manyReceipt
	Back string
}

// backTo ends a form whose result shows on the page at path, in which the request's
// own {id} and {name} are filled in. The script is given the receipt to show. Without
// it the browser is sent to that page, unless the receipt says more than the page would.
func backTo(path string) func(*call, any) error {
	return func(c *call, out any) error {
		back := strings.NewReplacer("{id}", fmt.Sprint(c.id), "{name}", url.PathEscape(c.name())).Replace(path)
		told := out.(teller).told()
		if told.Items != nil {
			back += "?" + selectedIn(c.sent).Encode()
		}
		if c.r.Header.Get(scriptHeader) == "" && told.Changed && told.Items == nil {
			return c.redirect(back)
		}
		return c.render(http.StatusOK, "receipt", receiptPage{told, c.base + back})
	}
}

// selectedIn returns the part of a form that is a filter.
func selectedIn(form url.Values) url.Values {
	selected := url.Values{}
	for _, f := range fieldsOf(reflect.TypeFor[filter]()) {
		selected[f.name] = form[f.name]
	}
	return selected
}

// showing shows the result through a template.
func showing(template string) func(*call, any) error {
	return func(c *call, out any) error { return c.render(http.StatusOK, template, out) }
}

// problemPage is a refusal, with the form that was refused if there was one.
type problemPage struct {
	*problem
	Action string
	Fields []sentField
}

type sentField struct{ Name, Value string }

// problemPageOf gives back what a browser without the script sent, so that nothing has to be typed again.
func (c *call) problemPageOf(p *problem) problemPage {
	page := problemPage{problem: p, Action: c.base + c.r.URL.EscapedPath()}
	for _, name := range slices.Sorted(maps.Keys(c.sent)) {
		for _, value := range c.sent[name] {
			page.Fields = append(page.Fields, sentField{name, value})
		}
	}
	return page
}
