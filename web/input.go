package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	mostBodyBytes = 64 << 10
	// mostCharacters bounds each piece of text that a caller sends.
	mostCharacters = 4000
)

// readInput fills a struct from a GET's query, or from a POST's form or JSON
// object. Fields go by their json tags, and those without omitempty or omitzero
// are required. Unknown names are refused, so that a misspelt filter is noticed.
// So is a blank where a field narrows a change: left out, it would widen that.
func (c *call) readInput(into any) error {
	r := c.r
	values, err := valuesOf(r)
	if err != nil {
		return err
	} else if r.Method == http.MethodPost {
		c.sent = maps.Clone(values)
	}
	v := reflect.ValueOf(into).Elem()
	var known []string
	for _, f := range fieldsOf(v.Type()) {
		known = append(known, f.name)
		members := values[f.name+objectSuffix]
		all := slices.Concat(values[f.name], members)
		given := slices.DeleteFunc(slices.Clone(all), func(s string) bool { return strings.TrimSpace(s) == "" })
		narrows := r.Method == http.MethodPost && f.Tag.Get("narrows") != "" && values.Has(f.name)
		values.Del(f.name)
		values.Del(f.name + objectSuffix)
		switch {
		case members != nil && f.Type.Kind() != reflect.Map:
			return invalid("%s cannot hold nested values.", f.name)
		case len(given) == 0 && f.required:
			return invalid("%s is required.", f.name)
		case len(given) > 1 && f.Type.Kind() != reflect.Slice && f.Type.Kind() != reflect.Map:
			return invalid("%s is given more than once.", f.name)
		}
		for _, text := range given {
			if err := setField(v.FieldByIndex(f.Index), strings.TrimSpace(text)); err != nil {
				return invalid("%s %s.", f.name, err)
			}
		}
		if narrows && (len(given) < len(all) || v.FieldByIndex(f.Index).IsZero()) {
			return invalid("%s is empty; give it a value, or leave it out.", f.name)
		}
	}
	switch unknown := slices.Sorted(maps.Keys(values)); {
	case len(unknown) == 0:
		return nil
	case r.Method != http.MethodPost && !strings.HasPrefix(r.URL.Path, apiPrefix):
		return nil // Mail and chat programs add their own to a page's link.
	case len(known) == 0:
		return invalid("%.40q is not known; this takes no input.", unknown[0])
	default:
		return invalid("%.40q is not known; use %s.", unknown[0], strings.Join(known, ", "))
	}
}

func valuesOf(r *http.Request) (url.Values, error) {
	encoded := r.URL.RawQuery
	if r.Method == http.MethodPost {
		if encoded != "" {
			return nil, invalid("A POST takes its input in the body, not in the URL.")
		}
		body, err := io.ReadAll(r.Body)
		if tooLarge := new(http.MaxBytesError); errors.As(err, &tooLarge) {
			return nil, refuse(http.StatusRequestEntityTooLarge, "The body is over %d KiB.", mostBodyBytes>>10)
		} else if err != nil {
			return nil, invalid("The body was cut off.")
		}
		// curl -d labels JSON as a form, so the first byte has a say too.
		body = bytes.TrimSpace(body)
		if mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); len(body) > 0 && (mediaType == "application/json" || body[0] == '{') {
			return valuesOfJSON(body)
		}
		encoded = string(body)
	}
	values, err := url.ParseQuery(encoded)
	if err != nil {
		return nil, invalid("The input is not well formed: %v.", err)
	}
	return values, nil
}

// objectSuffix ends the name under which a JSON object's members are kept, each as name=value.
const objectSuffix = "{}"

func valuesOfJSON(body []byte) (url.Values, error) {
	var object map[string]json.RawMessage
	if err := json.Unmarshal(body, &object); err != nil {
		return nil, invalid("The body is not a JSON object.")
	}
	values := url.Values{}
	for name, raw := range object {
		values[name] = nil // Even an empty list or object has been given.
		items := []json.RawMessage{raw}
		var labels map[string]string
		if raw[0] == '[' {
			_ = json.Unmarshal(raw, &items) // It is a valid array.
		} else if raw[0] == '{' && json.Unmarshal(raw, &labels) == nil {
			for label, value := range labels {
				values.Add(name+objectSuffix, label+"="+value)
			}
			continue
		}
		for _, item := range items {
			var text string
			if item[0] == '{' || item[0] == '[' {
				return nil, invalid("%.40q holds a nested value; see the API's description for its type.", name)
			} else if json.Unmarshal(item, &text) != nil {
				text = string(item) // A number or a boolean.
			}
			values.Add(name, text)
		}
	}
	return values, nil
}

// setField returns an error that continues a sentence begun with the field's name.
func setField(v reflect.Value, text string) error {
	choices := choicesOf(v.Type())
	switch {
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return errors.New("is not valid text")
	case utf8.RuneCountInString(text) > mostCharacters:
		return errors.New("is over " + strconv.Itoa(mostCharacters) + " characters")
	case choices != nil && !slices.Contains(choices, text):
		return errors.New("must be one of " + strings.Join(choices, ", "))
	}
	switch v.Kind() {
	case reflect.Slice:
		item := reflect.New(v.Type().Elem()).Elem()
		if err := setField(item, text); err != nil {
			return err
		}
		v.Set(reflect.Append(v, item))
	case reflect.Map:
		name, value, ok := strings.Cut(text, "=")
		if !ok {
			return errors.New("must be written as name=value")
		} else if v.IsNil() {
			v.Set(reflect.MakeMap(v.Type()))
		}
		key := reflect.ValueOf(strings.TrimSpace(name))
		if v.MapIndex(key).IsValid() {
			return errors.New("gives one name twice")
		}
		v.SetMapIndex(key, reflect.ValueOf(strings.TrimSpace(value)))
	case reflect.Bool:
		if text != "true" && text != "false" {
			return errors.New("must be true or false")
		}
		v.SetBool(text == "true")
	case reflect.Int, reflect.Int64:
		n, err := strconv.ParseUint(text, 10, 62)
		if err != nil {
			return errors.New("must be a whole number, zero or more")
		}
		v.SetInt(int64(n))
	case reflect.Struct:
		t, err := parseTime(text)
		v.Set(reflect.ValueOf(t))
		return err
	default:
		v.SetString(strings.ReplaceAll(text, "\r\n", "\n"))
	}
	return nil
}

// parseTime also reads what a browser's date and time fields send, as UTC.
func parseTime(text string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil && t.Year() >= 2000 {
			return t.UTC(), nil
		}
	}
	return time.Time{}, errors.New("must be a day or a time in this century, such as 2026-09-09 or 2026-09-09T14:30:00Z")
}
