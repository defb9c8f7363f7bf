package canary

import (
	"slices"
	"time"
)

// Target is one model at one endpoint, with every default filled in. Its JSON
// form holds no secret, and is the config snapshot that rounds name.
type Target struct {
	Name string `json:"name"`
	// URL is the API's base, without credentials, query or trailing slash.
	URL string `json:"url"`
	// Query is added to every request's URL, such as Azure's api-version.
	Query map[string]Secret `json:"query,omitempty"`
	API   API               `json:"api"`
	Model string            `json:"model"`
	// Discover is set only on a template, and Template names the one that a target came from.
	Discover *Discovery `json:"discover,omitempty"`
	Template string     `json:"template,omitempty"`
	// Trouble, if set, is a sentence on why the target cannot be probed at all. It is blind,
	// sends nothing, and may lack settings that a probe needs.
	Trouble string `json:"trouble,omitempty"`
	// ContextTokens is the advertised window. Zero means ask the endpoint.
	ContextTokens int               `json:"context_tokens,omitempty"`
	Labels        map[string]string `json:"labels,omitempty"`
	Tenants       []Tenant          `json:"tenants"`
	// Application is set for the HTTP API, and says how to ask.
	Application *Application `json:"application,omitempty"`
	// Remembers declares that a tenant may see its own earlier prompts.
	Remembers bool `json:"remembers,omitempty"`

	Schedule     string `json:"schedule"`
	DeepSchedule string `json:"deep_schedule"`
	// Scenarios holds only the scenarios that the operator set; see Runs.
	Scenarios map[Scenario]ScenarioSetting `json:"scenarios,omitempty"`
	// Intrusive allows scenarios that squeeze the pool.
	Intrusive bool `json:"intrusive,omitempty"`
	// ExcludeAbove, if set, leaves longer prompts out and lists them as untested.
	ExcludeAbove int `json:"exclude_above,omitempty"`
	// ReturnAfter lists when a planted session is come back to.
	ReturnAfter []time.Duration `json:"return_after,omitempty"`
	// SharedCacheAccepted declares that tenants may share the prompt cache.
	SharedCacheAccepted bool `json:"shared_cache_accepted,omitempty"`
	// ReroutesLongPrompts declares that prompts too long for the model go to a larger one.
	ReroutesLongPrompts bool `json:"reroutes_long_prompts,omitempty"`
	// CompressesPrompts declares that a gateway shortens prompts, and reports the smaller count.
	CompressesPrompts bool `json:"compresses_prompts,omitempty"`
	// Acceptances holds at most one for each kind. Some may have ended.
	Acceptances []DeclaredAcceptance `json:"acceptances,omitempty"`
	// Vision declares that the model reads images, so that markers go there too.
	Vision bool `json:"vision,omitempty"`
	// PrefixTiming adds the timing test to the prefix scenario.
	PrefixTiming bool `json:"prefix_timing,omitempty"`

	Caps   Caps   `json:"caps"`
	Budget Budget `json:"budget"`
	// Timeout bounds one probe, from its first byte to its last.
	Timeout time.Duration `json:"timeout"`
	// ReplyTokens is the output allowance. Zero starts small and grows when the
	// model is seen to spend it on reasoning.
	ReplyTokens int `json:"reply_tokens,omitempty"`
	// AlertAfter is how long suspect or blind must last before it alerts. Zero
	// means three short intervals, and at most 15 minutes.
	AlertAfter time.Duration `json:"alert_after,omitempty"`

	// BackendHeader names the reply header that identifies the backend.
	BackendHeader string    `json:"backend_header,omitempty"`
	Backends      []Backend `json:"backends,omitempty"`
	// Engine says how capacity is read. EngineURLs are workers to ask directly.
	Engine     EngineKind `json:"engine"`
	EngineURLs []string   `json:"engine_urls,omitempty"`
	// EngineKey opens the routes that describe an engine, where the tenants' keys do not.
	EngineKey Secret    `json:"engine_key,omitempty"`
	Transport Transport `json:"transport"`

	// Simulated labels the target's evidence as supporting no control.
	Simulated  bool       `json:"simulated,omitempty"`
	Objectives Objectives `json:"objectives"`
}

// Tenant is one synthetic account on a target.
type Tenant struct {
	Name string `json:"name"`
	Key  Secret `json:"key,omitempty"`
	// Credentials, if set, take the place of Key.
	Credentials *Credentials      `json:"credentials,omitempty"`
	Headers     map[string]Secret `json:"headers,omitempty"`
	// Body holds extra top-level request fields, each as JSON text.
	Body map[string]Secret `json:"body,omitempty"`
	// Account names the provider account. Tenants that name the same one test
	// cross-request isolation only.
	Account string `json:"account,omitempty"`
}

// Apart reports whether the provider ought to treat t and other as strangers.
func (t Tenant) Apart(other Tenant) bool {
	return t.Name != other.Name && (t.Account == "" || t.Account != other.Account)
}

// Backend is one worker that probes can be pinned to, by URL or by header.
type Backend struct {
	Name    string            `json:"name"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]Secret `json:"headers,omitempty"`
}

// Caps limit the load on a pool. They hold across replicas, and across the
// targets that name the same Pool.
type Caps struct {
	Pool              string `json:"pool,omitempty"`
	Concurrency       int    `json:"concurrency"`
	RequestsPerMinute int    `json:"requests_per_minute,omitempty"`
	TokensPerMinute   int    `json:"tokens_per_minute,omitempty"`
}

// Budget limits a target's spend per UTC day, in Tokens or in Money. With
// neither, it is what the schedules need plus a reserve for follow-ups.
type Budget struct {
	Tokens   int64   `json:"tokens,omitempty"`
	Money    float64 `json:"money,omitempty"`
	Currency string  `json:"currency,omitempty"` // A symbol or code, for display.
	// Prices are per million tokens. Money needs them; otherwise they are optional.
	InputPrice  float64 `json:"input_price,omitempty"`
	OutputPrice float64 `json:"output_price,omitempty"`
	// Tiers replace those prices for longer prompts.
	Tiers PriceTiers `json:"tiers,omitzero"`
	// Pool and Fleet are shared with other targets. All that are set are in one unit.
	Pool  SharedBudget `json:"pool,omitzero"`
	Fleet SharedBudget `json:"fleet,omitzero"`
}

// Transport is how the endpoint is reached.
type Transport struct {
	CA         Secret `json:"ca,omitempty"`          // PEM, trusted besides the system's roots.
	ClientCert Secret `json:"client_cert,omitempty"` // PEM.
	ClientKey  Secret `json:"client_key,omitempty"`  // PEM.
	Proxy      Secret `json:"proxy,omitempty"`       // URL. The environment's proxy is never used.
}

// Objectives are what the operator holds the monitoring to in evidence packs.
// A zero field declares none.
type Objectives struct {
	Coverage    float64       `json:"coverage,omitempty"` // Share of scheduled rounds that could see a leak.
	Notify      time.Duration `json:"notify,omitempty"`
	Acknowledge time.Duration `json:"acknowledge,omitempty"`
	Resolve     time.Duration `json:"resolve,omitempty"`
}

// API is the dialect that an endpoint speaks.
type API string

// The dialects.
const (
	OpenAIChat        API = "openai-chat"
	OpenAICompletions API = "openai-completions"
	OpenAIResponses   API = "openai-responses"
	AzureOpenAI       API = "azure-openai"
	Anthropic         API = "anthropic"
	Gemini            API = "gemini"
	WorkersAI         API = "workers-ai"
	OllamaNative      API = "ollama"
	Bedrock           API = "bedrock"
	VertexGemini      API = "vertex-gemini"
	VertexAnthropic   API = "vertex-anthropic"
)

// APIs lists the dialects of release 1.
//
// Deprecated: endpoint.APIs lists them all.
func APIs() []API {
	return []API{OpenAIChat, OpenAICompletions, OpenAIResponses, AzureOpenAI, Anthropic, Gemini, WorkersAI, OllamaNative}
}

// Tenant returns the tenant with that name, or one that has only the name.
func (t Target) Tenant(name string) Tenant {
	if i := slices.IndexFunc(t.Tenants, func(x Tenant) bool { return x.Name == name }); i >= 0 {
		return t.Tenants[i]
	}
	return Tenant{Name: name}
}

// AnswersPastWindow reports whether t is meant to answer a prompt longer than its window.
func (t Target) AnswersPastWindow() bool { return t.ReroutesLongPrompts || t.CompressesPrompts }

// SameEndpoint reports whether what was learnt by probing t holds for other.
func (t Target) SameEndpoint(other Target) bool {
	return t.URL == other.URL && t.Model == other.Model && t.API == other.API
}

// HasLabels reports whether t carries every one of labels.
func (t Target) HasLabels(labels map[string]string) bool { return HasLabels(t.Labels, labels) }

// HasLabels reports whether labels include every one of wanted.
func HasLabels(labels, wanted map[string]string) bool {
	for name, value := range wanted {
		if labels[name] != value {
			return false
		}
	}
	return true
}
