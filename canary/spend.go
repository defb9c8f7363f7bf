package canary

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// Spend is an amount of a budget, kept in both of its units.
type Spend struct {
	Tokens int64 `json:"tokens"`
	// Money is in millionths of the budget's currency.
	Money int64 `json:"money,omitempty"`
}

// Plus adds two amounts.
func (s Spend) Plus(t Spend) Spend { return Spend{s.Tokens + t.Tokens, s.Money + t.Money} }

// Minus subtracts t from s.
func (s Spend) Minus(t Spend) Spend { return Spend{s.Tokens - t.Tokens, s.Money - t.Money} }

// Times scales s.
func (s Spend) Times(n float64) Spend {
	return Spend{int64(math.Ceil(float64(s.Tokens) * n)), int64(math.Ceil(float64(s.Money) * n))}
}

// Account names a share of a day's budget.
type Account string

// The accounts.
const (
	ShortAccount    Account = "short"
	DeepAccount     Account = "deep"
	FollowUpAccount Account = "follow_up"
	// ExtraAccount pays for rollouts, catch-ups and repeats of short fumbles.
	ExtraAccount Account = "extra"
	// CheckAccount counts against a budget only if the operator declared one.
	CheckAccount Account = "check"
)

// Declared reports whether the operator set a limit, for the target alone or with others.
func (b Budget) Declared() bool { return b.Own() > 0 || b.Shared() }

// Amount is s in the unit that the budget is set in.
func (b Budget) Amount(s Spend) int64 {
	if b.InMoney() {
		return s.Money
	}
	return s.Tokens
}

// Format writes an Amount for a person: "$4.20" or "3.1M tokens".
func (b Budget) Format(amount int64) string {
	if b.InMoney() {
		return b.FormatMoney(amount)
	}
	return FormatTokens(amount) + " tokens"
}

// FormatMoney writes millionths of the budget's currency.
func (b Budget) FormatMoney(millionths int64) string {
	amount := fmt.Sprintf("%.2f", float64(millionths)/1e6)
	if millionths > 0 && millionths < 10_000 {
		amount = fmt.Sprintf("%.4f", float64(millionths)/1e6)
	}
	if len([]rune(b.Currency)) > 1 {
		return amount + " " + b.Currency
	}
	return strings.TrimSpace(b.Currency) + amount
}

// workedFor is how late a server error must come for the prompt to have been read.
const workedFor = 5 * time.Second

// Spent is what a probe cost in the end. Where that is unknown, as after a
// cancel, or the endpoint's count is too low to be true, it is what was reserved.
func (b Budget) Spent(p Probe) Spend {
	var replyBytes int
	if p.Outcome.Answer == Right {
		replyBytes = len(p.Prompt.Marker)
	}
	return b.SpentOn(p, replyBytes)
}

// mostBytesPerToken is more than any tokenizer packs of prose or of markers.
const mostBytesPerToken = 8

// SpentOn is Spent for a caller who knows how many bytes the model generated.
func (b Budget) SpentOn(p Probe, replyBytes int) Spend {
	o := p.Outcome
	// A wild count must not be able to spend the day's budget.
	prompt, reply := min(o.Usage.Prompt, 2*p.Tokens+4096), min(o.Usage.Reply, 2*p.Delivery.ReplyTokens+65536)
	worked := o.Status == Answered || o.Status == CutOff || o.Status == Cancelled || o.Status == TimedOut ||
		o.Status == Interrupted || o.Status == Lost || o.Status == ServerError && o.Duration > workedFor
	switch {
	case o.padded && worked && !b.Declared():
		return b.Reserved(p.Intent) // A default budget is the plan, which cannot foresee what is added to a prompt.
	case prompt <= 0 && worked && replyBytes > p.Delivery.ReplyTokens*mostBytesPerToken:
		return b.Cost(p.Tokens, Calibration{}.Tokens(replyBytes)) // An application need not keep to the allowance.
	case prompt <= 0 && worked:
		return b.Reserved(p.Intent)
	case prompt <= 0:
		return Spend{}
	case !worked:
		return b.Cost(prompt, max(reply, 0))
	}

	planned, least := p.Tokens, p.Prompt.Len()/mostBytesPerToken
	if planned < least { // The plan was itself learnt from counts that are too low.
		planned = Calibration{}.Tokens(p.Prompt.Len())
	}
	if prompt < max(planned/2, least) {
		prompt = planned
	}
	if reply*mostBytesPerToken < replyBytes || o.Answer == Exhausted && reply < p.Delivery.ReplyTokens/2 {
		reply = p.Delivery.ReplyTokens
	}
	return b.Cost(prompt, reply)
}
