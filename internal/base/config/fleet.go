package config

import (
	"maps"
	"slices"
	"strings"

	"crosstalk/canary"
)

// targetsForm reads each target on top of the file's defaults.
var targetsForm = distinctNames(listOf(form[canary.Target]{
	schema{"type": []string{"object"}, "allOf": []schema{targetReference}, "required": []string{"name"}},
	func(n *node) canary.Target {
		if defaults := n.source.root.get("defaults"); defaults != nil && defaults.shape == mapping && n.shape == mapping {
			if !n.source.spend(n, defaults.size()) {
				return canary.Target{}
			}
			n = inherit(n, defaults)
		}
		t := targetForm.read(n).Target
		t.Trouble = troubleOf(n)
		return t
	},
}), func(t canary.Target) string { return t.Name })

var targetReference = schema{"$ref": "#/definitions/target"}

// defaultsField checks defaults by themselves, since every target may override
// a wrong one.
var defaultsField = field{
	name:   "defaults",
	doc:    "Settings for every target that does not give its own.",
	schema: schema{"type": []string{"object"}, "anyOf": []schema{targetReference, {"type": "null"}}},
	read: func(n *node) {
		if name := n.get("name"); name != nil {
			name.fail("cannot be shared; give each target its own name")
		}
		n.readFields(targetFields(new(targetDraft)))
	},
}

// mergedFields are joined with their defaults entry by entry. A target's value
// for any other field replaces the default whole.
var mergedFields = []string{
	"labels", "scenarios", "objectives", "tls",
	"headers", "headers_file", "body", "body_file", "query", "query_file",
}

// inherit returns a copy of own with the entries of defaults that it lacks.
// Inherited entries keep their place in the file, and report problems there.
func inherit(own, defaults *node) *node {
	joined := *own
	joined.children = slices.Clone(own.children)
	position := map[string]int{}
	for i, c := range own.children {
		position[c.key] = i
	}
	for _, d := range defaults.children {
		i, set := position[d.key]
		_, twinSet := position[twin(d.key)]
		merges := defaults.key == "defaults" && d.shape == mapping && slices.Contains(mergedFields, d.key)
		switch {
		case set && merges && own.children[i].shape == mapping:
			joined.children[i] = inherit(own.children[i], d)
		case set && merges && own.children[i].shape == blank:
			joined.children[i] = d
		case !set && (merges || !twinSet) && (d.key != "name" || defaults.key != "defaults"):
			joined.children = append(joined.children, d)
		}
	}
	return &joined
}

// pool is what the targets that name it share.
type pool struct {
	canary.Caps
	limit limit
}

func poolFields(p *pool) []field {
	return append(capFields(&p.Caps), bind("budget", &p.limit, limitForm, "The most that the pool's targets spend together per UTC day, as in 50M or $50."))
}

var (
	defaultCaps = canary.Caps{Concurrency: 16}
	poolsForm   = mapOf(parseName, section(pool{Caps: defaultCaps}, poolFields, nil))

	concurrencyForm = count(1, 10_000)
	rateForm        = count(1, 2_000_000_000)
)

func capFields(c *canary.Caps) []field {
	return []field{
		bind("concurrency", &c.Concurrency, concurrencyForm, "The most probes in flight, across replicas. Default: 16."),
		bind("requests_per_minute", &c.RequestsPerMinute, rateForm, "The provider's request limit. Default: none."),
		bind("tokens_per_minute", &c.TokensPerMinute, rateForm, "The provider's token limit. Default: none."),
	}
}

// finishPools gives each target that names a pool the pool's caps.
func finishPools(root *node, c *configDraft) {
	for i, n := range root.get("targets").items() {
		caps := &c.Targets[i].Caps
		if caps.Pool == "" || !root.get("pools").usable() || root.misspelt("pools") {
			continue
		}
		shared, ok := c.pools[caps.Pool]
		if !ok {
			place := n.get("pool")
			if place == nil {
				place = root.get("defaults").at("pool")
			}
			place.fail("names no entry of pools; %s", choose(slices.Sorted(maps.Keys(c.pools)), "add one there"))
			continue
		}
		for _, f := range capFields(caps) {
			if own := n.get(f.name); own != nil {
				own.fail("belongs to the pool that this target shares; set it under pools, or leave the pool with pool: null")
			}
		}
		shared.Pool = caps.Pool
		*caps = shared.Caps
	}
}

// choose words a remedy that offers names, when there are few enough to read.
func choose(names []string, otherwise string) string {
	if len(names) == 0 || len(names) > 12 {
		return otherwise
	}
	return "use one of " + strings.Join(names, ", ") + ", or " + otherwise
}
