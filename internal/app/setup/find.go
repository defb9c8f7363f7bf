// Package setup finds out what an endpoint is, and drafts a first config for it.
package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"crosstalk/canary"
	"crosstalk/canary/endpoint"
	"crosstalk/canary/schedule"
	"crosstalk/internal/app/round"
	"crosstalk/internal/base/config"
)

// Found is an endpoint that answered every tenant.
type Found struct {
	// Given is what the operator said, with the URL, API and model that worked.
	Given  config.Flags
	Target canary.Target
	// Others are the other models that the endpoint lists.
	Others []string
	Engine canary.Engine
	// Probes has one for each tenant.
	Probes []Probe
	Plan   *schedule.Plan
	// Warnings say what a check is likely to find or to miss.
	Warnings []string
}

// requestTimeout allows for a model that has to be loaded first.
const requestTimeout = 2 * time.Minute

// Find fills in what given leaves out, and sends each tenant's probe. It calls no host
// but the URL's. An error names the flag to change, and holds no key and no reply text.
func Find(ctx context.Context, given config.Flags) (*Found, error) {
	guesses, err := guessesFor(given)
	if err != nil {
		return nil, err
	}
	var telling *miss
	for _, guess := range guesses {
		found, err := try(ctx, guess)
		m, missed := errors.AsType[*miss](err)
		switch {
		case ctx.Err() != nil:
			return nil, errors.New("interrupted; nothing was written")
		case !missed:
			return found, err
		case telling == nil || m.proof > telling.proof:
			telling = m
		}
	}
	return nil, telling
}

var versioned = regexp.MustCompile(`/v\d[^/]*(/|$)`)

// guessesFor lists the ways of reaching the endpoint, in the order to try them.
func guessesFor(given config.Flags) (guesses []config.Flags, _ error) {
	apis := []canary.API{canary.API(given.API)}
	if strings.EqualFold(given.API, string(canary.HTTP)) {
		return nil, errors.New("--api: only you know how to ask your application; write its config by hand, as docs/applications.md shows")
	} else if likely := endpoint.LikelyAPIs(given.URL); given.API == "" && len(likely) > 0 {
		apis = likely
	}
	for _, api := range apis {
		guess := given
		guess.API = string(api)
		t, err := targetOf(guess)
		if err != nil {
			return nil, err
		}
		guess.API, guess.URL = string(t.API), withQuery(t.URL, t.Query)
		guesses = append(guesses, guess)
		// A gateway's address is often given without the version, as in /api.
		if t.API == canary.OpenAIChat && !versioned.MatchString(t.URL) {
			guess.URL = withQuery(t.URL+"/v1", t.Query)
			guesses = append(guesses, guess)
		}
	}
	return guesses, nil
}

func withQuery(base string, query map[string]canary.Secret) string {
	values := url.Values{}
	for name, value := range query {
		values.Set(name, string(value))
	}
	return strings.TrimSuffix(base+"?"+values.Encode(), "?")
}

// targetOf checks the flags as a config. The model may be yet to be found.
func targetOf(f config.Flags) (canary.Target, error) {
	f.Model = cmp.Or(f.Model, "unknown")
	cfg, err := config.FromFlags(f)
	if err != nil {
		return canary.Target{}, err
	}
	t := cfg.Targets[0]
	t.Timeout = requestTimeout
	return t, nil
}

// try takes one guess as far as it goes. A *miss leaves room for another guess.
func try(ctx context.Context, guess config.Flags) (*Found, error) {
	models, err := listModels(ctx, guess)
	if guess.Model == "" {
		if err != nil {
			return nil, err
		}
		guess.Model = models[0]
	}
	f := &Found{Given: guess}
	f.Others = slices.DeleteFunc(slices.Clone(models), func(name string) bool { return name == guess.Model })
	if f.Target, err = targetOf(guess); err != nil {
		return nil, err
	}
	client, err := endpoint.New(f.Target)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	if err := f.probe(ctx, client, models); err != nil {
		return nil, err
	}
	return f, f.survey(ctx, client)
}

// notForText matches the names of models that cannot answer a probe.
var notForText = regexp.MustCompile(`(?i)embed|rerank|whisper|transcribe|\btts\b|dall-e|image|audio|realtime|moderation|guard|\bsora\b|\bveo\b|\bbge\b`)

// unfit reports whether a listed name is too odd to print, or to write into a config.
func unfit(name string) bool {
	return len(name) > 256 || strings.TrimSpace(name) == "" || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) })
}

// listModels returns the models that the endpoint lists, with those for text first.
func listModels(ctx context.Context, guess config.Flags) ([]string, error) {
	t, err := targetOf(guess)
	if err != nil {
		return nil, err
	}
	client, err := endpoint.New(t)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	names, err := client.Models(ctx)
	if names = slices.DeleteFunc(names, unfit); len(names) == 0 {
		return nil, unlisted(t, cmp.Or(err, errors.New("its list is empty")))
	}
	var text, rest []string
	for _, name := range names {
		if notForText.MatchString(name) {
			rest = append(rest, name)
		} else {
			text = append(text, name)
		}
	}
	return append(text, rest...), nil
}

// survey reads the window and the engine, and makes the plan.
func (f *Found) survey(ctx context.Context, client *endpoint.Client) error {
	prober, err := round.NewProber(f.Target)
	if err != nil {
		return err
	}
	defer prober.Close()
	engine, unread := client.Engine(ctx, canary.EngineAuto)
	f.Engine = engine
	if f.Plan, err = prober.Plan(ctx, &canary.State{Engine: engine}); err != nil && f.Given.ContextTokens == "" {
		return fmt.Errorf("--context-tokens: model %s answers, but its window is not known (%w).\n"+
			"Give the one that its provider advertises, as in --context-tokens 128k", f.Target.Model, err)
	} else if err != nil {
		return err
	}

	warn := func(text string) { f.Warnings = append(f.Warnings, text) }
	if unread != nil {
		warn(fmt.Sprintf("Capacity will be untested: %v.", unread))
	}
	if engine.Router.Locked {
		warn("The router does not list its workers to these keys. Set engine_key to its own key.")
	}
	for _, finding := range engine.Findings(f.Target.Name, f.Plan.Window, time.Now()) {
		warn(finding.Summary)
	}
	if slices.ContainsFunc(f.Plan.Cells, func(c canary.Cell) bool { return c.OutOfReach != "" }) {
		warn("The budget does not reach the longest prompts, so the target will be blind. Raise budget, or set exclude_above.")
	}
	return nil
}
