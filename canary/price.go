package canary

import (
	"encoding/json"
	"math"
	"slices"
)

// PriceTier is what a million tokens cost in a request whose prompt is longer than
// Above. It holds for the whole request, not only for the tokens past Above.
type PriceTier struct {
	Above  int     `json:"above"`
	Input  float64 `json:"input"`
	Output float64 `json:"output"`
}

// PriceTiers holds tiers by rising Above and price, and then zero ones. It is an
// array so that Budget can be compared.
type PriceTiers [6]PriceTier

// List returns the tiers that are set.
func (t PriceTiers) List() []PriceTier {
	return slices.DeleteFunc(t[:], func(tier PriceTier) bool { return tier.Above == 0 })
}

// MarshalJSON leaves out the zero tiers.
func (t PriceTiers) MarshalJSON() ([]byte, error) { return json.Marshal(t.List()) }

// Cost is what a probe with that usage spends.
func (b Budget) Cost(promptTokens, replyTokens int) Spend {
	return b.CostAt(promptTokens, promptTokens, replyTokens)
}

// CostAt is what that many tokens cost at the price for prompts of that length.
func (b Budget) CostAt(length, promptTokens, replyTokens int) Spend {
	price := PriceTier{Input: b.InputPrice, Output: b.OutputPrice}
	for _, tier := range b.Tiers {
		if tier.Above > 0 && length > tier.Above {
			price = tier
		}
	}
	return Spend{
		Tokens: int64(promptTokens + replyTokens),
		Money:  int64(math.Ceil(float64(promptTokens)*price.Input + float64(replyTokens)*price.Output)),
	}
}

// Reserved is what is set aside for a probe before it leaves.
func (b Budget) Reserved(i Intent) Spend { return b.AtMost(i.Tokens, i.Tokens, i.Delivery.ReplyTokens) }

// AtMost is CostAt for a length that is only planned. One within a tenth of a tier
// gets that tier's price, since the endpoint may count it as longer.
func (b Budget) AtMost(length, promptTokens, replyTokens int) Spend {
	return b.CostAt(length+length/10, promptTokens, replyTokens)
}
