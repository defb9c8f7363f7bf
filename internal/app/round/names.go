package round

import (
	"slices"
	"strings"
	"sync"

	"crosstalk/canary"
	"crosstalk/canary/marker"
)

// recentNames is how many people's names are remembered. There are 2^33, so a
// miscopied one matches another once in 134 million times.
const recentNames = 64

// names traces the made-up people that prompts name. A gateway that masks names
// puts them back only where it took one out, so only such prompts' replies are read.
type names struct {
	mu   sync.Mutex
	sent []sentName
}

type sentName struct {
	name  string
	donor marker.ID
}

// add must come before the probe leaves.
func (n *names) add(in canary.Intent) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.sent = append(n.sent[max(0, len(n.sent)+1-recentNames):], sentName{strings.ToLower(in.Prompt.Name()), in.MarkerID})
}

// foreign returns the donors of the names in text that are not the probe's own.
func (n *names) foreign(in canary.Intent, text string) (donors []marker.ID) {
	text, own := strings.Join(strings.Fields(strings.ToLower(text)), " "), strings.ToLower(in.Prompt.Name())
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, s := range n.sent {
		if s.name != own && strings.Contains(text, s.name) && !slices.Contains(donors, s.donor) {
			donors = append(donors, s.donor)
		}
	}
	return donors
}
