package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/version"
)

//go:embed all:templates assets
var files embed.FS

// pageSet is the templates, with their links made for one sub-path.
type pageSet struct {
	base   string
	byName map[string]*template.Template
}

// pagesUnder parses the templates at the start, and again if a reload moves the sub-path.
func (s *server) pagesUnder(base string) (*pageSet, error) {
	if set := s.pages.Load(); set != nil && set.base == base {
		return set, nil
	}
	shared, err := template.New("").Funcs(templateFuncs()).Funcs(linkFuncs(base)).ParseFS(files, "templates/_*.html")
	if err != nil {
		return nil, fmt.Errorf("parse templates: %w", err)
	}
	names, _ := fs.Glob(files, "templates/[a-z]*.html") // The pattern is valid.
	set := &pageSet{base: base, byName: map[string]*template.Template{}}
	for _, name := range names {
		t, err := shared.Clone()
		if err == nil {
			_, err = t.ParseFS(files, name)
		}
		if err != nil {
			return nil, fmt.Errorf("parse templates: %w", err)
		}
		set.byName[strings.TrimSuffix(path.Base(name), ".html")] = t
	}
	s.pages.Store(set)
	return set, nil
}

func linkFuncs(base string) template.FuncMap {
	stamps := map[string]string{}
	entries, _ := files.ReadDir("assets") // The folder is embedded, and so are its files.
	for _, entry := range entries {
		content, _ := files.ReadFile("assets/" + entry.Name())
		stamps[entry.Name()] = fmt.Sprintf("%.6x", sha256.Sum256(content))
	}
	return template.FuncMap{
		// link joins its arguments as the segments of a path.
		"link": func(segments ...any) string {
			escaped := make([]string, len(segments))
			for i, s := range segments {
				escaped[i] = url.PathEscape(fmt.Sprint(s))
			}
			return base + "/" + strings.Join(escaped, "/")
		},
		"asset": func(name string) string { return base + "/assets/" + name + "?v=" + stamps[name] },
	}
}

// frame is what every template is given.
type frame struct {
	// Page is the template's own data.
	Page any
	// Section is the first segment of the path, for the navigation.
	Section     string
	User        user
	Now         time.Time
	Version     string
	ReloadError string
	// Targets is those of the config, to suggest in forms.
	Targets []canary.Target
	query   url.Values
}

// With returns the page's own query with some values changed, given as pairs of
// name and value. An empty value removes its name.
func (f frame) With(pairs ...any) string {
	query := maps.Clone(f.query)
	maps.DeleteFunc(query, func(name string, _ []string) bool { return f.query.Get(name) == "" })
	for i := 0; i+1 < len(pairs); i += 2 {
		if name, value := fmt.Sprint(pairs[i]), fmt.Sprint(pairs[i+1]); value == "" {
			query.Del(name)
		} else {
			query.Set(name, value)
		}
	}
	return "?" + query.Encode()
}

// Query returns one value of the page's query, as it was given.
func (f frame) Query(name string) string { return f.query.Get(name) }

// Asks reports whether the page's query has that value, among any others of its name.
func (f frame) Asks(name, value string) bool { return slices.Contains(f.query[name], value) }

// For returns the frame with other data in it, for a partial template.
func (f frame) For(page any) frame {
	f.Page = page
	return f
}

func (c *call) render(status int, name string, data any) error {
	set, err := c.pagesUnder(c.base)
	if err != nil {
		return err
	}
	f := frame{Page: data, User: c.user, Now: c.now, Version: version.String(), Targets: c.cfg.Targets, query: c.r.URL.Query()}
	f.Section, _, _ = strings.Cut(strings.TrimPrefix(c.r.URL.Path, "/"), "/")
	if err := c.ReloadError(); err != nil && c.user.Role != "" {
		f.ReloadError = err.Error()
	}
	var body bytes.Buffer
	if err := set.byName[name].ExecuteTemplate(&body, "layout", f); err != nil {
		return fmt.Errorf("render %s: %w", name, err)
	}
	c.write(status, "text/html; charset=utf-8", body.Bytes())
	return nil
}

// asset may be cached for good, since links to it carry a hash of its content.
func (c *call) asset() error {
	content, err := files.ReadFile("assets/" + c.name())
	if err != nil {
		return refuse(http.StatusNotFound, "There is no such file.")
	}
	c.w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	http.ServeContent(c.w, c.r, c.name(), time.Time{}, bytes.NewReader(content))
	return nil
}
