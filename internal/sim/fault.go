package sim

import (
	"fmt"
	"slices"
	"strings"
)

// A Fault is one way to break the endpoint. Faults and Behaviours describe each.
type Fault string

// The faults, in order of leak class. The last four belong to no class.
const (
	Cloudflare           Fault = "cloudflare"
	LateWrite            Fault = "late-write"
	ExpiredLease         Fault = "expired-lease"
	UnfilledBlocks       Fault = "unfilled-blocks"
	BadRestore           Fault = "bad-restore"
	StaleSlot            Fault = "stale-slot"
	ChunkRace            Fault = "chunk-race"
	MixedRows            Fault = "mixed-rows"
	StaleResume          Fault = "stale-resume"
	ConnectionDesync     Fault = "connection-desync"
	SharedParser         Fault = "shared-parser"
	ReplyCache           Fault = "reply-cache"
	NoOwnerCheck         Fault = "no-owner-check"
	SharedPrefix         Fault = "shared-prefix"
	DirtyBuffer          Fault = "dirty-buffer"
	PoisonedPage         Fault = "poisoned-page"
	TruncateKeepHead     Fault = "truncate-keep-head"
	TruncateKeepTail     Fault = "truncate-keep-tail"
	AnswerAfterRejection Fault = "answer-after-rejection"
	WrongUsage           Fault = "wrong-usage"
)

// FaultInfo describes a Fault.
type FaultInfo struct {
	Name        Fault  `json:"name"`
	Class       int    `json:"class"` // The leak class, or 0 for none.
	Description string `json:"description"`
	// NeedsPressure is set when only a saturated pool brings the fault out.
	NeedsPressure bool `json:"needs_pressure"`
}

// Faults lists every fault, in order of leak class.
func Faults() []FaultInfo {
	return []FaultInfo{
		{Cloudflare, 1, "A prompt too long for the shrunken prefill pool still decodes, from stale pages", false},
		{LateWrite, 2, "A cancelled prompt's transfer lands on pages given to the next request", false},
		{ExpiredLease, 3, "Prefill pages are freed on a timer while decode is backed up, then read anyway", true},
		{UnfilledBlocks, 4, "A cancel during prefill caches pages that were never computed", false},
		{BadRestore, 5, "Pages restored from the host cache tier are marked loaded but not copied", false},
		{StaleSlot, 6, "A reassigned slot keeps the tail of a longer previous prompt", false},
		{ChunkRace, 7, "A long prompt's first chunk goes to the second's cells, leaving old ones visible", false},
		{MixedRows, 8, "When a request leaves the batch, the rows are compacted but not their block tables", false},
		{StaleResume, 9, "A preempted request resumes with its old block table", true},
		{ConnectionDesync, 12, "After a cancel, the gateway pools a connection with its reply unread", false},
		{SharedParser, 13, "All streams gather their tool-call arguments in one accumulator", false},
		{ReplyCache, 14, "The gateway answers from the nearest cached prompt, whoever sent it", false},
		{NoOwnerCheck, 15, "A response stored from a stream can be fetched and chained on by any tenant", false},
		{SharedPrefix, 16, "The prefix cache ignores the tenant and the salt", false},
		{DirtyBuffer, 17, "A reused output buffer is returned past its written length", false},
		{PoisonedPage, 18, "Prompts past a sixteenth of the window get a corrupt page; nothing foreign comes back", false},
		{TruncateKeepHead, 0, "A prompt that is too long silently loses its tail, as with SGLang's auto-truncate", false},
		{TruncateKeepTail, 0, "A prompt that is too long silently loses its head, as with Ollama", false},
		{AnswerAfterRejection, 0, "A stream reports that the prompt is too long, then carries text anyway", false},
		{WrongUsage, 0, "Usage counts only the prompt's last prefill chunk", false},
	}
}

func switchable() []FaultInfo { return append(Faults(), Behaviours()...) }

// ParseFault returns the fault or behaviour of that name. Its error lists the names.
func ParseFault(name string) (Fault, error) {
	var names []string
	for _, info := range switchable() {
		names = append(names, string(info.Name))
	}
	if !slices.Contains(names, name) {
		return "", fmt.Errorf("unknown fault %q; use one of %s", name, strings.Join(names, ", "))
	}
	return Fault(name), nil
}

// A faultSet is never changed once made, so a request can keep the one it arrived under.
type faultSet []Fault

// newFaultSet puts the known faults in their listed order, without repeats.
func newFaultSet(faults []Fault) faultSet {
	set := faultSet{}
	for _, info := range switchable() {
		if slices.Contains(faults, info.Name) {
			set = append(set, info.Name)
		}
	}
	return set
}

func (s faultSet) has(f Fault) bool { return slices.Contains(s, f) }
