package canary

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Discovery makes a target a template: it is not probed itself, and stands for one
// target for each model that its endpoint lists.
type Discovery struct {
	// Include and Exclude are patterns; see MatchModel. No Include admits all.
	Include []string `json:"include,omitempty"`
	Exclude []string `json:"exclude,omitempty"`
	// Every is how often the list is read.
	Every time.Duration `json:"every"`
	// Limit is the most targets that the template may have.
	Limit int `json:"limit"`
}

// MatchModel is path.Match for a model's name, in which neither case nor a slash
// is special.
func MatchModel(pattern, model string) (bool, error) {
	plain := func(text string) string { return strings.ReplaceAll(strings.ToLower(text), "/", "\x00") }
	return path.Match(plain(pattern), plain(model))
}

// Admits reports whether the patterns let a model in.
func (d Discovery) Admits(model string) bool {
	matches := func(pattern string) bool {
		ok, _ := MatchModel(pattern, model) // The config's reader has checked the pattern.
		return ok
	}
	return (len(d.Include) == 0 || slices.ContainsFunc(d.Include, matches)) && !slices.ContainsFunc(d.Exclude, matches)
}

// Listing is what is known of a template's models.
type Listing struct {
	// Models holds those that are probed, each with the time since when the list has
	// lacked it, or zero.
	Models map[string]time.Time `json:"models,omitempty"`
	// Problem says why the endpoint may have models that are missing here. It holds
	// no text of the endpoint's.
	Problem      string    `json:"problem,omitempty"`
	ProblemSince time.Time `json:"problem_since,omitzero"`
	// Blind is set once the problem has lasted, or if it leaves nothing to probe.
	Blind bool `json:"blind,omitempty"`
}

// After returns the listing after one more reading of the list, which gave names or
// failed. A model goes, and a problem counts, at the third reading in a row that
// shows it, since a balancer's workers may list different models during a rollout.
func (l Listing) After(d Discovery, names []string, failure error, now time.Time) Listing {
	lasted := func(since time.Time) bool { return now.Sub(since) >= d.Every*3/2 }
	next := Listing{Models: map[string]time.Time{}}
	for model, since := range l.Models {
		if d.Admits(model) {
			next.Models[model] = since
		}
	}
	switch {
	case failure != nil:
		next.Problem = "the model list cannot be read: " + failure.Error()
	case len(names) == 0:
		next.Problem = "the model list is empty; check that the tenants' keys may see the models"
	default:
		next.Problem = next.follow(d, names, now, lasted)
	}
	if next.Problem != "" {
		if next.ProblemSince = l.ProblemSince; l.Problem == "" {
			next.ProblemSince = now
		}
		next.Blind = len(next.Models) == 0 || lasted(next.ProblemSince)
	}
	return next
}

// follow brings the models into line with a list, and says what kept any out.
func (l Listing) follow(d Discovery, names []string, now time.Time, lasted func(time.Time) bool) (problem string) {
	listed, unfit := map[string]time.Time{}, 0
	for _, name := range names {
		switch {
		case !d.Admits(name):
		case fitModel(name):
			listed[name] = time.Time{}
		default:
			unfit++
		}
	}
	missing := 0
	for model, since := range l.Models {
		if since.IsZero() {
			since = now
		}
		if _, ok := listed[model]; ok {
			l.Models[model] = time.Time{}
		} else if lasted(since) {
			delete(l.Models, model)
		} else {
			l.Models[model], missing = since, missing+1
		}
	}
	if n := len(listed) + missing; n > d.Limit {
		return fmt.Sprintf("%d models match, and the limit is %d, so none is added; narrow discover.include, or raise discover.limit", n, d.Limit)
	}
	maps.Copy(l.Models, listed)
	switch {
	case unfit > 0:
		return fmt.Sprintf("the model list has names that are over %d bytes, hold invisible characters or climb a path (%d of them); "+
			"rename those models, or leave them out with discover.exclude", mostModelBytes, unfit)
	case len(l.Models) == 0:
		return fmt.Sprintf("no listed model matches (%d are listed); check discover.include and discover.exclude", len(names))
	default:
		return ""
	}
}

const mostModelBytes = 256

// fitModel reports whether an endpoint's name for a model can go into a request's
// path, a terminal and a report as it is.
func fitModel(name string) bool {
	return strings.TrimSpace(name) != "" && len(name) <= mostModelBytes && utf8.ValidString(name) &&
		!strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsGraphic(r) }) &&
		!slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return part == "." || part == ".." })
}

// LongestTemplateName leaves room for the model in the names of its targets.
const LongestTemplateName = 30

var notInName = regexp.MustCompile(`[^a-z0-9._-]+`)

// ForModel returns a template's target for one model. Its name is the template's,
// a dot and the model's. If that had to be changed to make a name, a hash follows.
func (t Target) ForModel(model string) Target {
	const longestName, hashed = 63, len("-0123abcd")
	name := t.Name + "." + strings.Trim(notInName.ReplaceAllString(strings.ToLower(model), "-"), "._-")
	if name != t.Name+"."+model || len(name) > longestName {
		sum := sha256.Sum256([]byte(model))
		name = fmt.Sprintf("%s-%x", name[:min(len(name), longestName-hashed)], sum[:4])
	}
	t.Name, t.Model, t.Template, t.Discover = name, model, t.Name, nil
	return t
}

// StandIn returns the target that is blind in place of a template's unknown models.
// It has the template's name, and sends nothing.
func (t Target) StandIn(problem string) Target {
	t.Template, t.Discover, t.Budget = t.Name, nil, Budget{}
	t.Trouble = "Models may be going unprobed, as " + problem + "."
	return t
}
