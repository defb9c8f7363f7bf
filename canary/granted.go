package canary

// Granted holds the shares of a budget that the config leaves to the plan.
type Granted struct {
	// Day is the UTC day that they are for, counted from 1970.
	Day    int64             `json:"day"`
	Shares map[Account]int64 `json:"shares"`
}
