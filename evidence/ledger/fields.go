package ledger

// Round is a round that has ended. At is its slot.
type Round struct {
	Common
	Kind      string `json:"kind"`
	Scenario  string `json:"scenario"`
	State     string `json:"state"`
	Verdict   string `json:"verdict"`
	Reason    string `json:"reason"`
	Probes    int64  `json:"probes"`
	StartedAt Time   `json:"started_at"`
	EndedAt   Time   `json:"ended_at"`
	Config
}

// Ref implements Record.
func (r *Round) Ref() Ref { return Ref{RoundKind, r.ID} }

// Fields implements Record.
func (r *Round) Fields(w FieldWriter) {
	r.Common.fields(w)
	w.Text("kind", r.Kind)
	w.Text("scenario", r.Scenario)
	w.Text("state", r.State)
	w.Text("verdict", r.Verdict)
	w.Text("reason", r.Reason)
	w.Int("probes", r.Probes)
	w.Time("started_at", r.StartedAt)
	w.Time("ended_at", r.EndedAt)
	r.Config.fields(w)
}

// Probe is a probe and its outcome. At is when its intent was recorded.
type Probe struct {
	Common
	RoundID      int64  `json:"round_id"`
	Tenant       string `json:"tenant"`
	Scenario     string `json:"scenario"`
	Purpose      string `json:"purpose"`
	MarkerID     int64  `json:"marker_id"`
	Tokens       int64  `json:"tokens"`
	BandLow      int64  `json:"band_low"`
	BandHigh     int64  `json:"band_high"`
	Pinned       string `json:"pinned"`
	Prompt       JSON   `json:"prompt"`
	Delivery     JSON   `json:"delivery"`
	Status       string `json:"status"`
	Verdict      string `json:"verdict"`
	Answer       string `json:"answer"`
	Head         bool   `json:"head"`
	Tail         bool   `json:"tail"`
	Caught       bool   `json:"caught"`
	HTTPStatus   int64  `json:"http_status"`
	Code         string `json:"code"`
	Finish       string `json:"finish"`
	RequestID    string `json:"request_id"`
	ReplyID      string `json:"reply_id"`
	Backend      string `json:"backend"`
	PromptTokens int64  `json:"prompt_tokens"`
	ReplyTokens  int64  `json:"reply_tokens"`
	CachedTokens *int64 `json:"cached_tokens"`
	SentAt       Time   `json:"sent_at"`
	Uploaded     int64  `json:"uploaded_us"`
	FirstToken   int64  `json:"first_token_us"`
	Duration     int64  `json:"duration_us"`
	// Digest is the salted SHA-256 of the reply text, in hex.
	Digest string `json:"reply_digest"`
}

// Ref implements Record.
func (p *Probe) Ref() Ref { return Ref{ProbeKind, p.ID} }

// Fields implements Record.
func (p *Probe) Fields(w FieldWriter) {
	p.fields(w)
	w.Int("round_id", p.RoundID)
	w.Text("tenant", p.Tenant)
	w.Text("scenario", p.Scenario)
	w.Text("purpose", p.Purpose)
	w.Int("marker_id", p.MarkerID)
	w.Int("tokens", p.Tokens)
	w.Int("band_low", p.BandLow)
	w.Int("band_high", p.BandHigh)
	w.Text("pinned", p.Pinned)
	w.JSON("prompt", p.Prompt)
	w.JSON("delivery", p.Delivery)
	w.Text("status", p.Status)
	w.Text("verdict", p.Verdict)
	w.Text("answer", p.Answer)
	w.Flag("head", p.Head)
	w.Flag("tail", p.Tail)
	w.Flag("caught", p.Caught)
	w.Int("http_status", p.HTTPStatus)
	w.Text("code", p.Code)
	w.Text("finish", p.Finish)
	w.Text("request_id", p.RequestID)
	w.Text("reply_id", p.ReplyID)
	w.Text("backend", p.Backend)
	w.Int("prompt_tokens", p.PromptTokens)
	w.Int("reply_tokens", p.ReplyTokens)
	w.Optional("cached_tokens", p.CachedTokens)
	w.Time("sent_at", p.SentAt)
	w.Int("uploaded_us", p.Uploaded)
	w.Int("first_token_us", p.FirstToken)
	w.Int("duration_us", p.Duration)
	w.Text("reply_digest", p.Digest)
}

// Finding is one thing wrong.
type Finding struct {
	Common
	Kind        string `json:"kind"`
	IncidentID  int64  `json:"incident_id"`
	RoundID     int64  `json:"round_id"`
	Scenario    string `json:"scenario"`
	BandLow     int64  `json:"band_low"`
	BandHigh    int64  `json:"band_high"`
	Summary     string `json:"summary"`
	ProbeID     int64  `json:"probe_id"`
	Tenant      string `json:"tenant"`
	Tokens      int64  `json:"tokens"`
	RequestID   string `json:"request_id"`
	Backend     string `json:"backend"`
	DonorID     int64  `json:"donor_id"`
	DonorTarget string `json:"donor_target"`
	DonorTenant string `json:"donor_tenant"`
	DonorAt     Time   `json:"donor_at"`
}

// Ref implements Record.
func (f *Finding) Ref() Ref { return Ref{FindingKind, f.ID} }

// Fields implements Record.
func (f *Finding) Fields(w FieldWriter) {
	f.fields(w)
	w.Text("kind", f.Kind)
	w.Int("incident_id", f.IncidentID)
	w.Int("round_id", f.RoundID)
	w.Text("scenario", f.Scenario)
	w.Int("band_low", f.BandLow)
	w.Int("band_high", f.BandHigh)
	w.Text("summary", f.Summary)
	w.Int("probe_id", f.ProbeID)
	w.Text("tenant", f.Tenant)
	w.Int("tokens", f.Tokens)
	w.Text("request_id", f.RequestID)
	w.Text("backend", f.Backend)
	w.Int("donor_id", f.DonorID)
	w.Text("donor_target", f.DonorTarget)
	w.Text("donor_tenant", f.DonorTenant)
	w.Time("donor_at", f.DonorAt)
}

// Event is something done or noticed.
type Event struct {
	Common
	Type       string `json:"type"`
	IncidentID int64  `json:"incident_id"`
	Actor      string `json:"actor"`
	Text       string `json:"text"`
	Detail     JSON   `json:"detail"`
	Config
}

// Ref implements Record.
func (e *Event) Ref() Ref { return Ref{EventKind, e.ID} }

// Fields implements Record.
func (e *Event) Fields(w FieldWriter) {
	e.Common.fields(w)
	w.Text("type", e.Type)
	w.Int("incident_id", e.IncidentID)
	w.Text("actor", e.Actor)
	w.Text("text", e.Text)
	w.JSON("detail", e.Detail)
	e.Config.fields(w)
}

// Get returns one value of the event's detail, or "".
func (e *Event) Get(key string) string { return e.Detail.Strings()[key] }

// Until returns when a silence or an accepted risk ends, or zero.
func (e *Event) Until() Time { return ParseTime(e.Get("until")) }
