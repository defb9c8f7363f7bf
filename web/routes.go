package web

import (
	"net/http"
	"reflect"

	"crosstalk/internal/base/config"
)

const apiPrefix = "/api/v1"

// route is an address, and the role that it needs.
type route struct {
	method, path string
	role         config.Role
	serve        func(*call) error
}

// routes lists everything that is served.
func (s *server) routes() []route {
	const get, post = http.MethodGet, http.MethodPost
	routes := []route{
		{get, "/healthz", unchecked, (*call).health},
		{get, "/readyz", unchecked, (*call).readiness},
		{get, "/metrics", config.Viewer, s.metricsHandler()},
		{get, apiPrefix + "/openapi.json", config.Viewer, (*call).describeAPI},
		{get, "/evidence/pack", config.Viewer, (*call).downloadPack},
		{get, "/assets/{name}", anyone, (*call).asset},
		{get, "/sign-in", anyone, (*call).showSignIn},
		{post, "/sign-in", anyone, (*call).signIn},
		{post, "/sign-out", anyone, (*call).signOut},
	}
	for _, p := range pages() {
		routes = append(routes, route{get, p.path, config.Viewer, p.servePage})
	}
	for _, op := range operations() {
		routes = append(routes, route{op.method, apiPrefix + op.path, op.role, op.serveAPI})
		if op.form != nil {
			routes = append(routes, route{op.method, op.path, op.role, op.serveForm})
		}
	}
	return routes
}

// action is a typed function with its input still to be read from a request.
type action struct {
	in, out reflect.Type
	run     func(*call) (any, error)
}

func do[In, Out any](fn func(*call, In) (Out, error)) action {
	return action{reflect.TypeFor[In](), reflect.TypeFor[Out](), func(c *call) (any, error) {
		var in In
		if err := c.readInput(&in); err != nil {
			return nil, err
		}
		return fn(c, in)
	}}
}

// nothing is the input of an action that takes none.
type nothing struct{}

// page shows the result of an action through a template.
type page struct {
	path, template string
	action
}

func (p page) servePage(c *call) error {
	out, err := p.run(c)
	if err != nil {
		return err
	}
	return c.render(http.StatusOK, p.template, out)
}

// operation is one route of the API.
type operation struct {
	method, path string
	role         config.Role
	id, summary  string
	action
	// form, if set, also serves the operation to browsers, outside apiPrefix, and
	// says what they are shown afterwards.
	form func(c *call, out any) error
	// file is the media type of an operation whose result is a file.
	file string
}

func (op operation) serveAPI(c *call) error {
	out, err := op.run(c)
	if err != nil {
		return err
	}
	if f, ok := out.(file); ok {
		return f.send(c, op.file)
	}
	return c.json(http.StatusOK, out)
}
