package change

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"crosstalk/canary"
)

// fields holds a config's settings by their paths, as in auth.tokens[ci].role.
// What is unset is left out.
type fields struct {
	values  map[string]string
	secrets map[string]canary.Secret
}

func fieldsOf(config any) fields {
	f := fields{map[string]string{}, map[string]canary.Secret{}}
	f.add("", reflect.ValueOf(config))
	return f
}

// Secrets returns the secrets that are set in a config, by path.
func Secrets(config any) map[string]canary.Secret { return fieldsOf(config).secrets }

// written has the config file's name for each field that a snapshot calls
// something else. An empty one adds nothing to the path.
var written = map[string]string{
	"Config.templates": "targets",
	"Target.caps":      "", "Target.transport": "", "Target.budget": "",
	"Transport.ca": "tls.ca", "Transport.client_cert": "tls.cert", "Transport.client_key": "tls.key",
	"Budget.tokens": "budget.tokens", "Budget.money": "budget.money", "Budget.currency": "price.currency",
	"Budget.input_price": "price.input", "Budget.output_price": "price.output", "Budget.tiers": "price.tiers",
	"Budget.pool": "pool.budget", "Budget.fleet": "fleet.budget",
}

func (f fields) add(path string, v reflect.Value) {
	if !v.IsValid() || v.IsZero() {
		return
	}
	if secret, ok := v.Interface().(canary.Secret); ok {
		f.secrets[path] = secret
	}
	if text, ok := scalar(v); ok {
		f.values[path] = text
		return
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		f.add(path, v.Elem())
	case reflect.Map:
		for key, value := range v.Seq2() {
			f.add(join(path, fmt.Sprint(key)), value)
		}
	case reflect.Struct:
		f.addStruct(path, v)
	default:
		f.addList(path, v)
	}
}

func (f fields) addStruct(path string, v reflect.Value) {
	for field, value := range v.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if !field.IsExported() || name == "-" {
			continue
		}
		if name == "" && !field.Anonymous {
			name = field.Name
		}
		if other, ok := written[v.Type().Name()+"."+name]; ok {
			name = other
		}
		f.add(join(path, name), value)
	}
}

// addList follows items by their names where they have them, so that a new order
// is no change of each. A list of plain values is one value.
func (f fields) addList(path string, v reflect.Value) {
	var plain []string
	for i := range v.Len() {
		item, key := v.Index(i), strconv.Itoa(i)
		if text, ok := scalar(item); ok && item.Type() != reflect.TypeFor[canary.Secret]() {
			plain = append(plain, text)
			continue
		}
		if item.Kind() == reflect.Struct {
			if name := item.FieldByName("Name"); name.Kind() == reflect.String && name.Len() > 0 {
				key = name.String()
			}
		}
		f.add(path+"["+key+"]", item)
	}
	if v.Len() == 0 {
		f.values[path] = "[]" // Which may not mean what leaving it out does.
	} else if len(plain) > 0 {
		f.values[path] = strings.Join(plain, ", ")
	}
}

// scalar writes v if it is a single value. A secret hides itself.
func scalar(v reflect.Value) (string, bool) {
	switch value := v.Interface().(type) {
	case time.Duration:
		return span(value), true
	case json.RawMessage:
		return string(value), true
	case encoding.TextMarshaler:
		text, err := value.MarshalText()
		return string(text), err == nil
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64), true
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface, reflect.Map, reflect.Struct, reflect.Slice, reflect.Array:
		return "", false
	default:
		return fmt.Sprint(v), true
	}
}

// span writes d in the largest unit of the config's that leaves nothing over.
func span(d time.Duration) string {
	for _, unit := range []struct {
		name string
		size time.Duration
	}{{"d", 24 * time.Hour}, {"h", time.Hour}, {"m", time.Minute}} {
		if d%unit.size == 0 {
			return fmt.Sprintf("%d%s", d/unit.size, unit.name)
		}
	}
	return d.String()
}

func join(path, name string) string {
	if path == "" || name == "" {
		return path + name
	}
	return path + "." + name
}
