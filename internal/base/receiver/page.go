package receiver

import (
	"slices"
	"strings"
	"time"

	"crosstalk/canary"
)

// Page is a message put into words, for any type of receiver.
type Page struct {
	// Key is unique, and the same on every attempt.
	Key string
	// Event names what happened, as in incident.opened, and Actor who brought it about.
	Event, Actor  string
	CreatedAt, At time.Time // At is the time of this attempt.
	Words
	Links []Link
	// Subjects are the incidents that it is about, worst first. There is at least one.
	Subjects []Subject
	// GroupID is zero if they are of several groups.
	GroupID int64

	// Alert names the page that this one follows, or this one if it is the first. Thread
	// is what the receiver called that page.
	Alert, Thread string
	// Opens marks the first word of an incident, and Loud what people must see
	// even if they never opened the thread.
	Opens, Loud bool
	// RingsFor is set if the page is of something taken or ended, and rings for what is left. It says what that is.
	RingsFor string
	// Ring, if set, is the severity at which a pager rings for it. Taken means that the
	// alert waits for nobody any more, and Over that all its incidents have ended.
	Ring        canary.Severity
	Taken, Over bool
}

// DrillEvent is the Event of a test page.
const DrillEvent = "drill"

// Words are all plain text.
type Words struct {
	Title string
	// Body says what happened.
	Body  string
	Facts []Fact
	// Guidance says how sure it is and what to do first. Updates have none.
	Guidance        []Fact
	URL, RunbookURL string
}

// Subject is an incident, with the words of a first page about it alone. Its ID is
// zero if it is not stored.
type Subject struct {
	canary.Incident
	Labels map[string]string
	First  canary.Finding
	Words  Words
}

// Fact is one line of a page.
type Fact struct{ Name, Value string }

// Link leads to one of Crosstalk's pages.
type Link struct {
	Href string `json:"href"`
	Text string `json:"text"`
}

// details names the facts and the guidance as programs expect keys: donor_tenant.
func (w Words) details() map[string]string {
	key := strings.NewReplacer(" ", "_", "-", "_")
	details := map[string]string{}
	for _, f := range slices.Concat(w.Facts, w.Guidance) {
		details[key.Replace(strings.ToLower(f.Name))] = f.Value
	}
	return details
}
