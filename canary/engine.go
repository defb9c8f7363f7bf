package canary

// EngineKind names serving software whose capacity can be read.
type EngineKind string

// The engine kinds, and the two settings that name none.
const (
	EngineAuto EngineKind = "auto" // Find out which.
	EngineOff  EngineKind = "off"  // Read no capacity.
	SGLang     EngineKind = "sglang"
	VLLM       EngineKind = "vllm"
	LlamaCpp   EngineKind = "llama.cpp"
	Ollama     EngineKind = "ollama"
	TGI        EngineKind = "tgi"
)

// Engine is what a running engine says of itself: named fields only, since the
// raw replies can hold API keys.
type Engine struct {
	Kind    EngineKind `json:"kind,omitempty"` // Empty when none was recognised.
	Workers []Worker   `json:"workers,omitempty"`
	Router  Router     `json:"router,omitzero"`
}

// Router is what limits the probes of workers that stand behind a router.
type Router struct {
	// Locked reports that it refused to list its workers.
	Locked bool `json:"locked,omitempty"`
	// DropsSalt reports that it is sglang-router, which as of 0.3.2 passes on chat
	// requests without their cache_salt and extra_key.
	DropsSalt bool `json:"drops_salt,omitempty"`
}

// Worker is one process of an engine. A zero field was not reported.
type Worker struct {
	Name    string `json:"name,omitempty"`
	Role    string `json:"role,omitempty"` // "prefill", "decode", or empty when it does both.
	Version string `json:"version,omitempty"`
	// Pool is how many tokens of KV cache one request can use at most.
	Pool int `json:"pool,omitempty"`
	// Window is the longest request that it admits, if it told and that is less than Pool.
	Window int `json:"window,omitempty"`
}
